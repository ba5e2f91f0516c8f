"""The routes behind a study's page, a file for each of its sections."""

from goodarm.web.sections import arms, history, overview, plates, results, trials, upload

SECTIONS = arms, history, overview, plates, results, trials, upload
