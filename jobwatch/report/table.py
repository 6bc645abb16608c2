"""Aligned columns, drawn a row at a time so that a long list costs only what is shown."""

from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from jobwatch.report import palette
from jobwatch.report.drawing import Piece, fitted, text

_GAP = 2
_NARROWEST = 10


class Column(NamedTuple):
    heading: str = ""
    right: bool = False
    shrinks: bool = False
    """Gives up room, the widest first, when the table does not fit."""
    optional: bool = False
    """Is left out, from the right, when shrinking is not enough."""


class Table:
    """A column in which every cell is empty takes no room."""

    def __init__(
        self, columns: Sequence[Column], rows: Sequence[Sequence[Piece]], headed: bool = True
    ) -> None:
        self.columns = columns
        self.rows = rows
        self._headed = headed
        self._widths_at: dict[int, list[int]] = {}

    def heading(self, width: int) -> Text:
        return self._line([(each.heading, palette.FAINT) for each in self.columns], width)

    def row(self, number: int, width: int) -> Text:
        return self._line(self.rows[number], width)

    def lines(self, width: int) -> list[Text]:
        body = [self.row(number, width) for number in range(len(self.rows))]
        return [self.heading(width), *body] if self._headed else body

    def cut_cells(self, number: int, width: int) -> list[Text]:
        """In full, the cells that a row shows only the start of."""
        cells = zip(self.rows[number], self._widths(width), strict=True)
        return [text(cell) for cell, room in cells if 0 < room < _width(cell)]

    def most_cut(self, width: int) -> int:
        """How wide a row's cut cells can be together."""
        widths = zip(self._natural, self._widths(width), strict=True)
        return sum(whole + _GAP for whole, room in widths if 0 < room < whole)

    def _line(self, cells: Sequence[Piece], width: int) -> Text:
        pieces: list[Piece] = []
        for column, cell, room in zip(self.columns, cells, self._widths(width), strict=True):
            if room:
                shown = fitted(text(cell), room)
                padding = " " * (room - shown.cell_len)
                pieces += [padding, shown] if column.right else [shown, padding]
                pieces.append(" " * _GAP)
        return text(*pieces[:-1])

    @cached_property
    def _natural(self) -> list[int]:
        widths = []
        for number, column in enumerate(self.columns):
            widest = max((_width(row[number]) for row in self.rows), default=0)
            widths.append(widest and max(widest, len(column.heading) if self._headed else 0))
        return widths

    def _widths(self, width: int) -> list[int]:
        if width not in self._widths_at:
            self._widths_at[width] = self._fit(width)
        return self._widths_at[width]

    def _fit(self, width: int) -> list[int]:
        widths = [min(each, width) for each in self._natural]
        shrinking = [n for n, column in enumerate(self.columns) if column.shrinks]
        optional = [n for n, column in enumerate(self.columns) if column.optional]
        roomy = max(width // 4, _NARROWEST)
        while optional and width < _total(
            [min(each, roomy) if n in shrinking else each for n, each in enumerate(widths)]
        ):
            widths[optional.pop()] = 0
        for _ in range(_total(widths) - width):
            widest = max(shrinking, key=widths.__getitem__, default=None)
            if widest is None or widths[widest] <= _NARROWEST:
                break
            widths[widest] -= 1
        return widths


def side_by_side(blocks: Sequence[Sequence[Text]], gap: int) -> list[Text]:
    widths = [max(line.cell_len for line in block) for block in blocks]
    lines = []
    for cells in zip_longest(*blocks, fillvalue=text()):
        padded = zip(cells, widths, strict=True)
        line = text(*(text(cell, " " * (room + gap - cell.cell_len)) for cell, room in padded))
        line.rstrip()
        lines.append(line)
    return lines


def _total(widths: list[int]) -> int:
    return sum(each + _GAP for each in widths if each) - _GAP


def _width(cell: Piece) -> int:
    if isinstance(cell, Text):
        return cell.cell_len
    return cell_len(cell[0] if isinstance(cell, tuple) else cell or "")
