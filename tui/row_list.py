"""A table with a cursor, of any length."""

from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from jobwatch.report.drawing import text
from jobwatch.report.table import Table
from jobwatch.tui.drawn import Drawn


class RowList(Drawn, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pagedown,ctrl+f,ctrl+d", "page(1)"),
        Binding("pageup,ctrl+b,ctrl+u", "page(-1)"),
        Binding("home,g", "move(-1000000)"),
        Binding("end,G", "move(1000000)"),
        Binding("enter", "choose"),
    ]

    class Moved(Message):
        pass

    class Chosen(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.table = Table([], [])
        self.cursor = 0
        self._top = 0

    def show(self, table: Table, cursor: int) -> None:
        self.table, self.cursor = table, max(min(cursor, len(table.rows) - 1), 0)
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        count, room = len(self.table.rows), max(height - 1, 1)
        self._top = max(min(self._top, self.cursor, count - room), self.cursor - room + 1, 0)
        lines = [self.table.heading(width)]
        for number in range(self._top, min(self._top + room, count)):
            line = self.table.row(number, width)
            lines.append(text(line.plain, style="reverse") if number == self.cursor else line)
        return lines

    def action_move(self, rows: int) -> None:
        self.show(self.table, self.cursor + rows)
        self.post_message(self.Moved())

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def action_choose(self) -> None:
        self.post_message(self.Chosen())

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) and at.y > 0:
            self.action_move(self._top + at.y - 1 - self.cursor)
            if event.chain > 1:
                self.action_choose()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)
