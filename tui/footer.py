"""The bottom line: the keys that apply now, a short message, or a prompt."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.reactive import reactive
from textual.timer import Timer
from textual.widgets import Input, Label

from jobwatch.report import palette
from jobwatch.report.drawing import joined, text
from jobwatch.tui.drawn import Drawn

Hint = tuple[str, str]
_ALWAYS: Sequence[Hint] = (("?", "help"), ("q", "quit"))
_MESSAGE_SECONDS = 4


class KeyHints(Drawn):
    hints: reactive[Sequence[Hint]] = reactive((), repaint=False)
    message: reactive[str] = reactive("", repaint=False)
    _timer: Timer | None = None

    def say(self, message: str) -> None:
        self.message = message
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_MESSAGE_SECONDS, lambda: setattr(self, "message", ""))

    def watch_hints(self) -> None:
        self.redraw()

    def watch_message(self) -> None:
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        if self.message:
            return [text(" ", (self.message, palette.STRONG))]
        hints = list(self.hints)
        while (line := _line([*hints, *_ALWAYS])).cell_len > width and hints:
            hints.pop()
        return [line]


def _line(hints: Sequence[Hint]) -> Text:
    each = (text((key, palette.STRONG), " ", (what, palette.FAINT)) for key, what in hints)
    return text(" ", joined(*each, by="  "))


class Prompt(Horizontal):
    """Covers the key hints while something is being typed."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]

    def __init__(self) -> None:
        super().__init__()
        self._label = Label(markup=False)
        self._input = Input(compact=True, max_length=200, select_on_focus=False)
        self._input.cursor_blink = False
        self._answer: Callable[[str], None] = print
        self._as_typed = False

    def compose(self) -> ComposeResult:
        yield from (self._label, self._input)

    def ask(
        self, label: str, answer: Callable[[str], None], hint: str = "", as_typed: bool = False
    ) -> None:
        """With `as_typed`, `answer` gets every change, and an empty text when it is given up."""
        self._answer, self._as_typed = answer, as_typed
        self._came_from = self.screen.focused
        self._label.update(f" {label} ")
        with self._input.prevent(Input.Changed):
            self._input.value, self._input.placeholder = "", hint
        self.display = True
        self.screen.set_focus(self._input)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._as_typed:
            self._answer(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._hide()
        self._answer(event.value)

    def action_close(self) -> None:
        self._hide()
        if self._as_typed:
            self._answer("")

    def _hide(self) -> None:
        self.screen.set_focus(self._came_from)
        self.display = False
