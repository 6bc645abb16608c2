"""Named figures and settings."""

from rich.text import Text

from jobwatch import units
from jobwatch.model.metrics import Metrics
from jobwatch.report import digests, palette
from jobwatch.report.drawing import Piece, joined, sparkline, text
from jobwatch.report.table import Column, Table
from jobwatch.report.text import flowed
from jobwatch.tui.panels.panel import Listing, Panel
from jobwatch.tui.scene import Scene

_COLUMNS = (
    Column("name", shrinks=True),
    Column("last", right=True),
    Column("history"),
    Column("lowest", right=True, optional=True),
    Column("highest", right=True, optional=True),
    Column("count", right=True, optional=True),
)
_MOST_ROWS = 6


class FiguresPanel(Panel[Metrics]):
    TITLE = "Figures"
    PRIORITY = 7

    def pick(self, scene: Scene) -> Metrics | None:
        section = scene.view.job.metrics
        return section if section.items or section.settings else None

    def wants(self, data: Metrics, width: int) -> tuple[int, int]:
        return 2, min(len(flowed(_items(data), width)), _MOST_ROWS)

    def captions(self, data: Metrics) -> tuple[Piece, Piece]:
        count = len(data.items) + len(data.settings)
        return None, f"enter lists all {count}" if count > 12 else None

    def body(self, data: Metrics, width: int, height: int) -> list[Text]:
        return flowed(_items(data), width)

    def digest(self, data: Metrics, width: int) -> Text:
        return joined(*(digests.figures(data) or _items(data))[:12], by="  ")

    def details(self, data: Metrics) -> Listing:
        return metrics_listing(self.titled(), data)


def _items(section: Metrics) -> list[Text]:
    """Each in a cell whose width follows its name alone."""
    named = [(name, units.number(m.series.last or 0)) for name, m in section.items.items()]
    named += [(name, value) for name, (value, _) in section.settings.items()]
    return [text((f"{name} ", palette.FAINT), value.ljust(7)) for name, value in named[:60]]


def metrics_listing(title: Text, section: Metrics) -> Listing:
    rows: list[list[Piece]] = []
    for name, metric in section.items.items():
        series = metric.series
        last, low, high = (
            None if value is None else units.number(value)
            for value in (series.last, series.low, series.high)
        )
        spark = sparkline([value for _, value in series.points()], 20), palette.ACTIVE
        history = [spark, low, high, f"{series.count:,}"] if series.count > 1 else [None] * 4
        rows.append([name, last, *history])
    for name, (value, _) in section.settings.items():
        rows.append([name, value[:24], ("setting", palette.FAINT), None, None, None])
    places = [metric.place for metric in section.items.values()]
    places += [place for _, place in section.settings.values()]
    return Listing(title, Table(_COLUMNS, rows), places)
