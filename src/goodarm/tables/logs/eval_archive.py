"""Inspect's .eval archive: a header, a summary of each sample, and each whole sample."""

import copy
import io
import json
import re
import sys
import zipfile
import zlib
from typing import Any

from goodarm.errors import InputError
from goodarm.tables.grid import check_bytes
from goodarm.tables.sources import File

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_HEADER, _START = "header.json", "_journal/start.json"
_ZSTANDARD = 93
_UNCUT = 1000  # a summary has the whole of an input that is plain text and shorter than this
_USUAL_RATIO = 50  # whole samples are read one at a time, so only packing beyond this counts towards the limit


def unpacked(file: File) -> dict[str, Any]:
    """Return an archive as the JSON log would hold it. Until a run ends, all is in its journal."""
    if _START.encode() not in file.content and _HEADER.encode() not in file.content:
        return {}
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.content))
        entries = {entry.filename: entry for entry in archive.infolist()}
        if (header := _HEADER if _HEADER in entries else _START) not in entries:
            return {}
        journal = [name for name in entries if re.fullmatch(r"_journal/summaries/\d+\.json", name)]
        parts = (
            ["summaries.json"] if "summaries.json" in entries else sorted(journal, key=lambda name: (len(name), name))
        )
        check_bytes(file.place, sum(entries[name].file_size for name in (header, *parts)), "unpacks to")
        log, *batches = (_entry(archive, entries[name]) for name in (header, *parts))
        samples = {f"samples/{each['id']}_epoch_{each['epoch']}.json": each for batch in batches for each in batch}
        wanted = [name for name in samples if name in entries and (log.get("invalidated") or _is_cut(samples[name]))]
        sizes = [entries[name].file_size for name in wanted]
        check_bytes(file.place, max([sum(sizes) - _USUAL_RATIO * len(file.content), *sizes]), "unpacks to")
        for name in wanted:
            whole = _entry(archive, entries[name])
            samples[name] |= {key: whole.get(key) for key in ("input", "invalidation")}
    except (zipfile.BadZipFile, zlib.error, zstd.ZstdError, json.JSONDecodeError, EOFError, RuntimeError):
        raise InputError(f"{file.place} is a damaged Inspect log. Copy it again once its run has ended.") from None
    return {**log, "samples": list(samples.values())}


def _is_cut(summary: dict[str, Any]) -> bool:
    return not isinstance(asked := summary.get("input", ""), str) or len(asked) >= _UNCUT or asked.endswith("...")


def _entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Any:
    """Unpack no more than the entry's stated size. zipfile would unpack all of a zstd entry before it cut it short."""
    raw = copy.copy(entry)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, entry.compress_size
    del raw.CRC
    content = archive.read(raw)
    if entry.compress_type == _ZSTANDARD:
        content = zstd.ZstdFile(io.BytesIO(content)).read(entry.file_size + 1)
    elif entry.compress_type == zipfile.ZIP_DEFLATED:
        content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(content, entry.file_size + 1)
    if len(content) != entry.file_size or zlib.crc32(content) != entry.CRC:
        raise zipfile.BadZipFile
    return json.loads(content)
