"""Reads a table's row as the line that says the same with labels."""

from jobwatch import lazy_re as re
from jobwatch.parsers.formats.quantizers.any_script.figures import kind_of
from jobwatch.parsers.formats.quantizers.any_script.statement import Statement, statement_of
from jobwatch.parsers.formats.quantizers.any_script.vocabulary import LAYER
from jobwatch.repeats import repeated_nearby

_SEPARATORS = (re.compile(r"[|│┃]"), re.compile("[,;]"), re.compile(" {2,}"), re.compile(" +"))
_NAMES = re.compile(rf"{LAYER}|\b(?:name|module|tensor|matrix|idx|proj)\b|^#$")
_TITLE = re.compile(rf"(?<=[|│┃] )(?:{LAYER}) \d{{1,4}}(?= )")
_VALUE = re.compile(r"\d(?<![\w.].)")
_NUMBERED_NAME = re.compile(r"(\d{1,4})(?:/\d{1,4})?(?:[: ]++(.*))?")
_MOST_COLUMNS = 24
_LONGEST_HEADING = 32

Columns = tuple[str, ...]
"""For each, `name`, the label of a figure, or nothing."""


@repeated_nearby
def columns_of(text: str) -> Columns | None:
    """For a header that has a name, and an error or a time."""
    if "=" in text or ":" in text or _VALUE.search(text := _TITLE.sub("name", text)):
        return None
    lowered = text.lower()
    for separator in _SEPARATORS if _NAMES.search(lowered) or "#" in text else ():
        cells = _cells(lowered, separator)
        if 1 < len(cells) <= _MOST_COLUMNS and max(map(len, cells)) <= _LONGEST_HEADING:
            columns = tuple(c if kind_of(c) else "name" * bool(_NAMES.search(c)) for c in cells)
            has_figure = any(kind_of(column) in ("error", "seconds") for column in columns)
            return columns if "name" in columns and has_figure else None
    return None


def row_of(text: str, columns: Columns) -> Statement | None:
    splits = (_cells(text, separator) for separator in _SEPARATORS)
    cells = next((cells for cells in splits if _fits(cells, columns)), None)
    if cells is None:
        return None
    cells = cells[-len(columns) :]
    pairs = list(zip(columns, cells, strict=True))
    name = " ".join(cell for column, cell in pairs if column == "name")
    figures = [f"{column}: {cell}" for column, cell in pairs if column not in ("name", "")]
    numbered = _NUMBERED_NAME.fullmatch(name)
    row = statement_of(" | ".join([f"layer {name}" if numbered else name, *figures]))
    if row is None or not row.numbers.figures:
        return None
    if not row.modules and (rest := numbered[2] if numbered else None if row.layer else name):
        row.modules, row.group = [rest], " " in rest
    return row


def _fits(cells: list[str], columns: Columns) -> bool:
    """pandas puts a row's number before its cells."""
    return len(cells) == len(columns) or (len(cells) == len(columns) + 1 and cells[0].isdecimal())


def _cells(text: str, separator: re.Pattern[str]) -> list[str]:
    return [cell.strip(' "') for cell in separator.split(text.strip("|│┃ "), _MOST_COLUMNS)]
