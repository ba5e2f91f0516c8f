"""Rewrite the tables of docs/papers.md from the CSV files of `goodarm reproduce`.

goodarm reproduce --out reproduced && python benchmarks/papers_page.py reproduced
"""

import argparse
import re
from pathlib import Path

from goodarm.papers.report import comparison, runs_text, tally
from goodarm.papers.rows import Row, read_rows

PAGE = Path(__file__).parent.parent / "docs" / "papers.md"
BLOCK = re.compile(r"<!-- begin (\S+) -->\n.*?<!-- end \1 -->", re.DOTALL)


def markdown(rows: list[Row]) -> str:
    """Return an experiment's comparison. Of Table 4's many constants, only those that miss are listed."""
    if rows[0].runs is None:
        missed = [row for row in rows if row.status != "matches"]
        lead, rows = f"{len(rows) - len(missed)} of {len(rows)} cells match. These do not:", missed
    else:
        lead = f"{runs_text([row.runs for row in rows])}, seed {rows[0].seed}."
    (headings, *lines), notes = comparison(rows)
    rule = ["---", "---", *["---:"] * (len(headings) - 3), "---"]
    table = "\n".join(f"| {' | '.join(line)} |" for line in ([word.capitalize() for word in headings], rule, *lines))
    return "\n\n".join([lead, table, *notes])


def rewritten(page: str, folder: Path) -> str:
    """Return the page with each marked block filled in. The block named "summary" counts all the others."""
    rows = {name: read_rows(folder / f"{name}.csv") for name in BLOCK.findall(page) if name != "summary"}
    texts = {name: markdown(each) for name, each in rows.items()}
    texts["summary"] = tally([row for each in rows.values() for row in each])
    return BLOCK.sub(lambda block: f"<!-- begin {block[1]} -->\n{texts[block[1]]}\n<!-- end {block[1]} -->", page)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the output folder of goodarm reproduce")
    parser.add_argument("--page", type=Path, default=PAGE, help="the page to rewrite")
    options = parser.parse_args()
    try:
        options.page.write_text(rewritten(options.page.read_text(encoding="utf-8"), options.folder), encoding="utf-8")
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing. The page is unchanged.")
