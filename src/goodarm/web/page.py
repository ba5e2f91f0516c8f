"""The page."""

from fastapi import APIRouter

from goodarm.study import Study


def router(study: Study) -> APIRouter:
    return APIRouter()
