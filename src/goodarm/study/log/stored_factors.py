"""The arms' fields as a part of a log's header, and back."""

import base64
import zlib
from typing import Any

import numpy as np

from goodarm.factors import NO_FACTORS, Factors

_CODE = np.dtype("<u4")


def written(fields: Factors) -> list[dict[str, Any]]:
    """Return each field's name, levels and packed codes."""
    packed = (base64.b64encode(zlib.compress(codes.astype(_CODE).tobytes())).decode() for codes in fields.codes)
    return [
        {"name": name, "levels": levels, "codes": codes}
        for name, levels, codes in zip(fields.names, fields.levels, packed, strict=True)
    ]


def read(stored: list[dict[str, Any]], arms: int) -> Factors:
    """Return the fields of so many arms, or raise a `ValueError`."""
    if not stored:
        return NO_FACTORS
    try:
        rows = [
            zlib.decompressobj().decompress(base64.b64decode(each["codes"]), arms * _CODE.itemsize) for each in stored
        ]
    except zlib.error as error:
        raise ValueError("the factors cannot be unpacked") from error
    codes = np.frombuffer(b"".join(rows), _CODE).reshape(len(stored), arms).astype(np.int64)
    levels = tuple(tuple(each["levels"]) for each in stored)
    if any(not np.array_equal(np.unique(row), np.arange(len(own))) for row, own in zip(codes, levels, strict=True)):
        raise ValueError("the factors' levels do not match their arms")
    return Factors(tuple(str(each["name"]) for each in stored), levels, codes)
