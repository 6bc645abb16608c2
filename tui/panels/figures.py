"""Named figures."""

from typing import NamedTuple

from rich.text import Text

from jobwatch import units
from jobwatch.model.job import Job
from jobwatch.model.metrics import Metrics
from jobwatch.report import figures, palette, results
from jobwatch.report.drawing import Piece, joined, sparkline, text
from jobwatch.report.table import Column, Table
from jobwatch.tui.arrangement import Rows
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
_BEST_ROWS = 6
_MOST_SHOWN = 60
_LOSSES = {"loss", "eval_loss", "val_loss", "val loss"}


class _Data(NamedTuple):
    section: Metrics
    shown: list[figures.Figure]


class FiguresPanel(Panel[_Data]):
    TITLE = "Figures"
    PRIORITY = 7

    def pick(self, scene: Scene) -> _Data | None:
        job = scene.view.job
        in_training = _drawn_losses(job)
        measured = figures.measured(job.metrics, besides=results.listed(job, scene.status))
        shown = [each for each in measured if each.name not in in_training]
        return _Data(job.metrics, shown[:_MOST_SHOWN]) if shown else None

    def wants(self, data: _Data, width: int) -> Rows:
        return Rows(2, min(figures.rows_needed(data.shown, width), _BEST_ROWS), len(data.shown))

    def captions(self, data: _Data) -> tuple[Piece, Piece]:
        count = len(data.section.items)
        return None, f"enter lists all {count}" if len(data.shown) > 4 else None

    def body(self, data: _Data, width: int, height: int) -> list[Text]:
        return figures.grid(data.shown, width, height)

    def digest(self, data: _Data, width: int) -> Text:
        """Whole figures only."""
        line = text()
        for name, value, _ in figures.notable(data.shown):
            longer = joined(line, text((name, palette.FAINT), " ", value), by="  ")
            if line and longer.cell_len > width:
                break
            line = longer
        return line

    def details(self, data: _Data) -> Listing:
        return metrics_listing(self.titled(), data.section)


def _drawn_losses(job: Job) -> set[str]:
    """The names under which the log gives the two losses that the training's panel shows."""
    if not job.training.loss.count:
        return set()
    shown = job.training.loss.last, job.training.validation_loss.last
    named = ((name, each) for name, each in job.metrics.items.items() if "loss" in name.lower())
    return _LOSSES | {name for name, each in named if each.series.last in shown}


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
    places = [metric.place for metric in section.items.values()]
    return Listing(title, Table(_COLUMNS, rows), places)
