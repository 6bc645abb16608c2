"""Holds the panels that the log has something for, and gives the current activity the room."""

from typing import Any

from textual.app import ComposeResult
from textual.geometry import Region
from textual.widget import Widget

from jobwatch.tui.arrangement import Claim, arrange, column_width
from jobwatch.tui.panels import PANELS
from jobwatch.tui.panels.panel import Panel
from jobwatch.tui.scene import Scene

_FRAME_WIDTH = 4


class Board(Widget):
    def __init__(self) -> None:
        super().__init__()
        self.panels: list[Panel[Any]] = [panel() for panel in PANELS]

    def compose(self) -> ComposeResult:
        yield from self.panels

    def show(self, scene: Scene) -> None:
        for panel in self.panels:
            panel.data = panel.pick(scene)

    def lay_out(self, width: int, room: int, only: Widget | None = None) -> int:
        """Place the panels, or `only` one of them, within `room` rows. Returns the rows used."""
        present = [panel for panel in self.panels if panel.data is not None]
        if only in present:
            regions = {only: Region(0, 0, width, room)}
        else:
            inner = column_width(width, len(present)) - _FRAME_WIDTH
            current = max(present, key=lambda panel: panel.activity_at(), default=None)
            claims = [
                Claim(*panel.rows_wanted(inner), self._priority(panel, current))
                for panel in present
            ]
            regions = dict(zip(present, arrange(claims, width, room), strict=True))
        for panel in self.panels:
            panel.place(regions.get(panel, Region()))
        return max((region.bottom for region in regions.values()), default=0)

    @staticmethod
    def _priority(panel: Panel[Any], current: Panel[Any] | None) -> int:
        if panel.has_focus:
            return -2
        return -1 if panel is current and panel.activity_at() >= 0 else panel.priority()
