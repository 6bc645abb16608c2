"""Rewrites the table of built-in formats in docs/formats.md: `python -m tools.format_table`."""

from pathlib import Path

from jobwatch.parsers.formats import GROUPS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "formats.md"
_BEGIN = "<!-- begin: written by tools/format_table.py -->\n"
_END = "<!-- end -->\n"


def table() -> str:
    rows = [("Group", "Format", "Reads", "Checked against"), ("---",) * 4]
    for title, group in GROUPS.items():
        for number, each in enumerate(group):
            reads = each.reads.replace("|", r"\|").replace("<", "&lt;")
            rows.append(("" if number else title, f"`{each.name}`", reads, each.checked_against))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def with_current_table(page: str) -> str:
    before, rest = page.split(_BEGIN)
    _, after = rest.split(_END)
    return before + _BEGIN + table() + _END + after


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text("utf-8")), "utf-8")
