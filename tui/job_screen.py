"""The dashboard of one job."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from jobwatch.analysis.status import assess
from jobwatch.follow.session import Moment, Session
from jobwatch.model.view import View
from jobwatch.report.text import report_as_string
from jobwatch.tui.attention import Standing
from jobwatch.tui.banner import FailureCard, TopLine
from jobwatch.tui.board import Board
from jobwatch.tui.details import Details
from jobwatch.tui.drawn import give_rows
from jobwatch.tui.footer import Hint, KeyHints, Prompt
from jobwatch.tui.log.pane import LogPane
from jobwatch.tui.panels.panel import Panel
from jobwatch.tui.row_list import RowList
from jobwatch.tui.scene import Scene
from jobwatch.tui.timeline import Timeline

_LOG_KEYS = {
    "down,j,ctrl+e": "lines(1)",
    "up,k,ctrl+y": "lines(-1)",
    "d,ctrl+d": "pages(0.5)",
    "u,ctrl+u": "pages(-0.5)",
    "f,pagedown,ctrl+f": "pages(1)",
    "b,pageup,ctrl+b": "pages(-1)",
    "g,less_than_sign": "start",
    "G,F,greater_than_sign": "follow",
    "h": "shift(-1)",
    "l": "shift(1)",
    "n": "find",
    "N": "find(True)",
    "e": "find(False, True)",
    "E": "find(True, True)",
    "w": "wrap",
    "y": "copy",
}
_LOG_HINTS = (("/", "search"), ("e", "next error"), ("z", "zoom"), ("←", "rewind"))
_TIME_HINTS = (("space", "pause"), ("← →", "step"), ("[ ]", "jump"), ("+ -", "speed"))


class JobScreen(Screen[None]):
    AUTO_FOCUS = "LogPane"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(keys, f"log({action!r})") for keys, action in _LOG_KEYS.items()),
        Binding("slash", "search"),
        Binding("ampersand", "filter"),
        Binding("colon", "go_to_line"),
        Binding("enter", "open"),
        Binding("escape", "back"),
        Binding("z", "zoom"),
        Binding("c", "copy_report"),
        Binding("left", "step(-1)"),
        Binding("right", "step(1)"),
        Binding("left_square_bracket", "jump(False)"),
        Binding("right_square_bracket", "jump(True)"),
        Binding("plus,equals_sign", "speed(2)"),
        Binding("minus", "speed(0.5)"),
        Binding("space", "pause"),
        Binding("home", "go_to(0)"),
        Binding("end", "go_to(1)"),
    ]

    class Published(Message, bubble=False):
        def __init__(self, moment: Moment) -> None:
            super().__init__()
            self.moment = moment

    class Broke(Message):
        def __init__(self, error: Exception) -> None:
            super().__init__()
            self.error = error

    class Ended(Message):
        pass

    def __init__(
        self, session: Session, clock: Callable[[], float], from_list: bool = False
    ) -> None:
        super().__init__()
        self._session, self._clock, self._from_list = session, clock, from_list
        self._view = View(session.source.name, loading=True)
        self._zoomed = False
        self.top_line, self.card, self.board = TopLine(), FailureCard(), Board()
        self.details, self.log_pane = Details(), LogPane(session.source)
        self.timeline, self.hints, self.prompt = Timeline(), KeyHints(), Prompt()

    @property
    def busy(self) -> bool:
        """Whether something that was asked for has yet to reach the screen."""
        return self._view.loading or self._session.busy or self.log_pane.pager.busy

    def compose(self) -> ComposeResult:
        yield from (self.top_line, self.card, self.board, self.details, self.log_pane)
        yield from (self.timeline, self.hints, self.prompt)

    def on_mount(self) -> None:
        self._session.start(
            lambda moment: self.post_message(self.Published(moment)),
            lambda error: self.post_message(self.Broke(error)),
        )
        self.set_interval(1, self._show)

    def on_unmount(self) -> None:
        self._session.stop()

    def on_job_screen_published(self, published: Published) -> None:
        moment = published.moment
        view = self._view = moment.view
        self.timeline.playback = moment.playback
        self.log_pane.extend(view.source.size if view.loading else view.read, moment.index)
        self._show()
        if view.source.ended and view.read >= view.source.size:
            self.post_message(self.Ended())

    def _show(self) -> None:
        now = self._clock()
        scene = self.scene = Scene(self._view, assess(self._view, now), now)
        self.top_line.scene = scene
        self.card.show(scene)
        self.board.show(scene)
        self.details.update()
        self._lay_out()
        if not self._from_list:
            self.post_message(Standing({scene.view.name: scene.status}, scene.view.rewound))

    def _lay_out(self) -> None:
        width, height = self.app.size
        listing = self.details.panel is not None
        zoomed = self.focused if self._zoomed and not self.prompt.display else None
        log_shown = zoomed is None or zoomed is self.log_pane
        for_log = max(height // 3 - 3, 4) if log_shown else 0
        top_rows = 1 + len(self.top_line.notes())
        room = max(height - top_rows - self.timeline.display - 1 - for_log, 0)
        card_rows = details_rows = board_rows = 0
        if listing:
            wanted = max(len(self.details.table.rows), 1) + 3
            details_rows = min(wanted, (room + for_log) * 3 // 5, room) if log_shown else room
        elif isinstance(zoomed, Panel) or not self._zoomed:
            if self.card.card and not self._zoomed:
                card_rows = min(self.card.rows_wanted(width - 4, room - 2) + 2, room)
            board_rows = self.board.lay_out(width, room - card_rows, zoomed)
        give_rows(self.top_line, top_rows)
        give_rows(self.card, card_rows)
        give_rows(self.board, board_rows)
        give_rows(self.details, details_rows)
        if self.log_pane.display != log_shown:
            self.log_pane.display = log_shown
        self.hints.hints = self._hints()

    def _hints(self) -> Sequence[Hint]:
        focused = self.focused
        if self.details.panel:
            return ("↑ ↓", "row"), ("esc", "back"), ("z", "zoom")
        if isinstance(focused, Panel):
            return (
                ("enter", "details"),
                *focused.HINTS,
                ("tab", "next"),
                ("esc", "log"),
                ("z", "zoom"),
            )
        back = [("esc", "jobs")] if self._from_list else []
        panels = [("tab", "panel")] if any(p.data is not None for p in self.board.panels) else []
        if self.timeline.playback:
            live = [] if self._session.replaying else [("end", "live")]
            return *live, *_TIME_HINTS, *back, *panels, *_LOG_HINTS[:3]
        return *back, *panels, *_LOG_HINTS

    def on_resize(self) -> None:
        self._lay_out()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self._lay_out()

    def on_log_pane_said(self, said: LogPane.Said) -> None:
        self.hints.say(said.message)

    def on_panel_opened(self) -> None:
        self.action_open()

    def on_row_list_moved(self, _: RowList.Moved) -> None:
        if place := self.details.place:
            self.log_pane.show(place.offset)
        self._lay_out()

    def on_row_list_chosen(self) -> None:
        self.details.panel = None
        self._focus(self.log_pane)

    def on_timeline_clicked(self, clicked: Timeline.Clicked) -> None:
        self.action_go_to(clicked.fraction)

    async def action_log(self, action: str) -> None:
        await self.log_pane.run_action(action)

    def action_search(self) -> None:
        self.prompt.ask("/", self.log_pane.search, "text to find")

    def action_filter(self) -> None:
        hint = "text, rank:3, level:error or level:warning"
        self.prompt.ask("&", self.log_pane.filter, hint, as_typed=True)

    def action_go_to_line(self) -> None:
        self.prompt.ask(":", self.log_pane.go_to_line, "line number")

    def action_open(self) -> None:
        cause = self.scene.status.cause
        if isinstance(self.focused, Panel):
            self.details.open(self.focused)
            self._focus(self.details)
        elif cause and cause.place:
            self.log_pane.show(cause.place.offset)
        else:
            self.focus_next()

    def action_back(self) -> None:
        if panel := self.details.panel:
            self.details.panel = None
            self.log_pane.action_follow()
            self._focus(panel)
        elif self._zoomed:
            self.action_zoom()
        elif self.focused is not self.log_pane:
            self._focus(self.log_pane)
        elif self._from_list and not self.log_pane.narrowed:
            self.dismiss()
        else:
            self.log_pane.reset()

    def _focus(self, widget: Panel[object] | Details | LogPane) -> None:
        widget.display = self.board.display = True
        self.set_focus(widget)
        self._lay_out()

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._lay_out()

    def action_copy_report(self) -> None:
        self.app.copy_to_clipboard(report_as_string(self.scene.view, self.scene.status))
        self.hints.say(
            "Sent a report to the terminal's clipboard; `jobwatch summary` prints it too"
        )

    def action_step(self, steps: int) -> None:
        if self.details.panel:
            self.details.sideways(steps)
        elif isinstance(self.focused, Panel) and self.focused.sideways(steps):
            return
        elif steps < 0 or self.timeline.playback:
            self._session.control(lambda player: player.step(steps))

    def action_jump(self, forwards: bool) -> None:
        self._session.control(lambda player: player.jump(forwards))

    def action_speed(self, factor: float) -> None:
        if self.timeline.playback:
            self._session.control(lambda player: player.change_speed(factor))

    def action_pause(self) -> None:
        if self.timeline.playback:
            self._session.control(lambda player: player.toggle())
        else:
            self.log_pane.action_pause()

    def action_go_to(self, fraction: float) -> None:
        if self.timeline.playback or fraction < 1:
            self._session.control(lambda player: player.go_to_fraction(fraction))
        self.log_pane.action_follow()
