"""The steps of a pipeline, with how long each took."""

from rich.text import Text

from jobwatch import units
from jobwatch.model.stages import Stage
from jobwatch.report import digests, palette
from jobwatch.report.drawing import Piece, gauge, joined, text
from jobwatch.report.table import Column, Table
from jobwatch.tui.arrangement import Rows
from jobwatch.tui.panels.panel import TITLE_WIDTH, Listing, Panel
from jobwatch.tui.scene import Scene

_COLUMNS = (
    Column("stage", shrinks=True),
    Column("took", right=True),
    Column("share of the longest", optional=True),
)
_BEST_ROWS = 8


class StagesPanel(Panel[list[Stage]]):
    TITLE = "Stages"
    PRIORITY = 6

    def pick(self, scene: Scene) -> list[Stage] | None:
        return list(scene.status.stages) or None

    def wants(self, data: list[Stage], width: int) -> Rows:
        if sum(digests.stage(stage, 28).cell_len + 2 for stage in data[-9:]) <= width - TITLE_WIDTH:
            return Rows()
        return Rows(4, min(len(data), _BEST_ROWS), len(data))

    def captions(self, data: list[Stage]) -> tuple[Piece, Piece]:
        return None, f"{sum(stage.state == 'done' for stage in data)}/{len(data)} done"

    def body(self, data: list[Stage], width: int, height: int) -> list[Text]:
        return Table(_COLUMNS, _rows(data[-height:], 16), headed=False).lines(width)

    def digest(self, data: list[Stage], width: int) -> Text:
        """The newest stages that fit."""
        line = text()
        for count, stage in enumerate(reversed(data), 1):
            longer = joined(digests.stage(stage, 28), line, by="  ")
            if line and longer.cell_len > width - (5 if count < len(data) else 0):
                return joined((f"+{len(data) - count + 1}", palette.FAINT), line, by="  ")
            line = longer
        return line

    def details(self, data: list[Stage]) -> Listing:
        places = [stage.began for stage in data]
        return Listing(self.titled(), Table(_COLUMNS, _rows(data, 20)), places, len(data) - 1)


def _rows(stages: list[Stage], cells: int) -> list[list[Piece]]:
    longest = max(stage.seconds or 0 for stage in stages)
    return [
        [
            text(palette.STEPS[stage.state], " ", stage.name),
            None if stage.seconds is None else units.duration(stage.seconds),
            gauge(stage.seconds / longest, cells) if longest and stage.seconds else None,
        ]
        for stage in stages
    ]
