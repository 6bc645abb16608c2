"""Present trouble, and what the log warned of."""

from typing import NamedTuple

from rich.text import Text

from jobwatch import units
from jobwatch.model.alerts import Alert
from jobwatch.report import digests, palette
from jobwatch.report.drawing import Piece, joined, text
from jobwatch.report.table import Column, Table
from jobwatch.tui.arrangement import Rows
from jobwatch.tui.panels.panel import Listing, Panel
from jobwatch.tui.scene import Scene

_COLUMNS = (Column("line", right=True), Column("times", right=True), Column("alert", shrinks=True))
_BEST_ROWS = 4
_MOST_EACH = 3


class _Data(NamedTuple):
    alerts: list[Alert]
    """The most pressing first."""
    troubles: int


class AlertsPanel(Panel[_Data]):
    TITLE = "Alerts"
    PRIORITY = 8

    def pick(self, scene: Scene) -> _Data | None:
        alerts, troubles = scene.status.alerts, scene.status.troubles
        logged = sorted(alerts[troubles:], key=lambda a: (a.level != "error", -a.place.offset))
        return _Data([*alerts[:troubles], *logged], troubles) if alerts else None

    def priority(self) -> int:
        return 0 if self.data and self.data.troubles else self.PRIORITY

    def wants(self, data: _Data, width: int) -> Rows:
        whole = sum(min(len(each.text) // width + 1, _MOST_EACH) for each in data.alerts)
        return Rows(min(data.troubles or 2, _BEST_ROWS), min(len(data.alerts), _BEST_ROWS), whole)

    def captions(self, data: _Data) -> tuple[Piece, Piece]:
        return None, units.counted(len(data.alerts), "alert") if len(data.alerts) > 1 else None

    def body(self, data: _Data, width: int, height: int) -> list[Text]:
        """A row for each. Rows to spare go to those that were cut, from the top."""
        count = min(len(data.alerts), height)
        lines: list[Text] = []
        for number in range(count):
            line, still_to_come = _line(data, number), count - 1 - number
            room = min(height - len(lines) - still_to_come, _MOST_EACH)
            first, *rest = self.wrapped(line[2:], width - 2, room) if room > 1 else [line[2:]]
            lines += [text(line[:2], first), *(text("  ", part) for part in rest)]
        return lines

    def digest(self, data: _Data, width: int) -> Text:
        count = (f"{len(data.alerts)} in all", palette.FAINT) if len(data.alerts) > 1 else None
        return joined(count, _line(data, 0), by="  ")

    def details(self, data: _Data) -> Listing:
        rows: list[list[Piece]] = [
            [f"{a.place.line:,}", f"{a.count:,}", text(palette.LEVELS[a.level], " ", a.text)]
            for a in data.alerts
        ]
        return Listing(self.titled(), Table(_COLUMNS, rows), [a.place for a in data.alerts])


def _line(data: _Data, number: int) -> Text:
    alert = data.alerts[number]
    line = digests.alert(alert)
    if number < data.troubles:
        line.stylize(palette.LEVELS[alert.level][1])
    return line
