"""Progress bars, each at its last frame."""

from rich.text import Text

from jobwatch import units
from jobwatch.model.bars import Bar, Bars
from jobwatch.report import digests, palette
from jobwatch.report.drawing import Piece, count_of, gauge, joined, percent, text
from jobwatch.report.table import Column, Table
from jobwatch.tui.panels.panel import Listing, Panel
from jobwatch.tui.scene import Scene

_COLUMNS = (
    Column("bar", shrinks=True),
    Column(),
    Column(right=True),
    Column("done", right=True),
    Column("time", right=True, optional=True),
    Column("speed", right=True, optional=True),
    Column(optional=True),
)
_MOST_ROWS = 5


class BarsPanel(Panel[Bars]):
    TITLE = "Progress"
    PRIORITY = 4

    def pick(self, scene: Scene) -> Bars | None:
        section = scene.view.job.bars
        return section if section.items else None

    def wants(self, data: Bars, width: int) -> tuple[int, int]:
        return 2, min(len(data.items), _MOST_ROWS)

    def captions(self, data: Bars) -> tuple[Piece, Piece]:
        return None, units.counted(len(data.items), "bar") if len(data.items) > 2 else None

    def body(self, data: Bars, width: int, height: int) -> list[Text]:
        newest = _in_order(list(data.items.values())[-height:])
        rows = [_row(bar, min(max(width // 5, 8), 30)) for bar in newest]
        return Table(_COLUMNS, rows, headed=False).lines(width)

    def digest(self, data: Bars, width: int) -> Text:
        bar = list(data.items.values())[-1]
        return joined(_gauge(bar, 12), digests.bar(bar), by="  ")

    def details(self, data: Bars) -> Listing:
        bars = _in_order(list(data.items.values()))
        table = Table(_COLUMNS, [_row(bar, 12) for bar in bars])
        return Listing(self.titled(), table, [bar.place for bar in bars], len(bars) - 1)


def _in_order(bars: list[Bar]) -> list[Bar]:
    """By their start, so that nested bars do not swap places with every frame."""
    return sorted(bars, key=lambda bar: bar.began.offset)


def _gauge(bar: Bar, cells: int) -> Text | None:
    colour = palette.GOOD if bar.finished else palette.ACTIVE
    return None if bar.fraction is None else gauge(bar.fraction, cells, colour)


def _row(bar: Bar, cells: int) -> list[Piece]:
    frame, place = bar.slowest
    ranks = len(bar.writers)
    slowest = place.origin.rank if ranks > 1 and not bar.finished else None
    notes = joined(
        f"{ranks} ranks" if ranks > 1 else None,
        None if slowest is None else f"slowest {slowest}",
        f"pass {bar.passes}" if bar.passes > 1 else None,
    )
    return [
        " " * min(frame.depth, 4) + frame.label if frame.label else None,
        _gauge(bar, cells),
        percent(bar.fraction),
        None if frame.unit == "%" else count_of(frame.done, frame.total, frame.unit),
        units.duration(frame.elapsed) if frame.elapsed else None,
        units.rate(frame.rate, frame.unit) if frame.rate else None,
        text((notes.plain, palette.FAINT)),
    ]
