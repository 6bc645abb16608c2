"""A widget made of lines of text, which sends the terminal only the lines that changed."""

from itertools import zip_longest

from rich.text import Text
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from jobwatch.report.drawing import fitted, text

FRAME_WIDTH = 4
"""A box's border and padding."""


def give_rows(widget: Widget, rows: int) -> None:
    """0 hides it. Any assignment would lay out and repaint the screen, so only changes are."""
    if widget.display != bool(rows):
        widget.display = bool(rows)
    if rows and (widget.styles.height is None or widget.styles.height.cells != rows):
        widget.styles.height = rows


class Drawn(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[Text] = []
        self._drawn_at: Size | None = None
        self._titles: tuple[Text, Text] | None = None

    def draw(self, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    def redraw(self) -> None:
        if not self.display:
            self._drawn_at = None
            return
        if self._drawn_at != self.size:
            self._drawn_at = None
            self.refresh()
            return
        before, self._lines = self._lines, self.draw(*self.size)
        changed = [
            Region(0, y, self.size.width, 1)
            for y, (old, new) in enumerate(zip_longest(before, self._lines))
            if old != new or old.style != new.style
        ]
        if changed:
            self.refresh(*changed)

    def render_line(self, y: int) -> Strip:
        if self._drawn_at != self.size:
            self._drawn_at, self._lines = self.size, self.draw(*self.size)
        width = self.size.width
        if y >= len(self._lines):
            return Strip.blank(width, self.rich_style)
        line, console = fitted(self._lines[y], width), self.app.console
        strip = Strip(line.render(console)).extend_cell_length(width)
        return strip.apply_style(self.rich_style + console.get_style(line.style))

    def wrapped(self, line: Text, width: int, most: int) -> list[Text]:
        parts = list(line.wrap(self.app.console, max(width, 1), overflow="fold"))
        if len(parts) > most:
            parts[most - 1].rstrip()
            parts[most - 1] = fitted(text(parts[most - 1], " ", parts[most]), width)
        return [text(part) for part in parts[:most]]

    def set_titles(self, title: Text, note: Text) -> None:
        """Setting one repaints the whole widget, so it is done only on a change."""
        if self._titles != (title, note):
            self._titles = (title, note)
            self.border_title, self.border_subtitle = title, note
