"""The bar of a replay: where it stands, and where things happened."""

from rich.text import Text
from textual import events
from textual.message import Message
from textual.reactive import reactive

from jobwatch import units
from jobwatch.follow.player import Playback
from jobwatch.report import palette
from jobwatch.report.drawing import Piece, joined, percent, text
from jobwatch.tui.drawn import Drawn, give_rows

_MARKS = {"stage": ("│", ""), "alert": ("!", palette.CAUTION), "failure": ("✗", palette.BAD)}
_LEAD = 3
_ROOM_FOR_THE_CLOCK = 25


class Timeline(Drawn):
    playback: reactive[Playback | None] = reactive(None, repaint=False)

    class Clicked(Message):
        def __init__(self, fraction: float) -> None:
            super().__init__()
            self.fraction = fraction

    def watch_playback(self) -> None:
        give_rows(self, int(self.playback is not None))
        self.redraw()

    def _cells(self, playback: Playback) -> int:
        return max(self.size.width - _LEAD - _ROOM_FOR_THE_CLOCK - len(playback.basis) - 6, 8)

    def draw(self, width: int, height: int) -> list[Text]:
        if not (playback := self.playback):
            return []
        last = self._cells(playback) - 1
        head = round(playback.fraction * last)
        cells: list[Piece] = [("━", palette.ACTIVE)] * head
        cells += [("─", palette.FAINT)] * (last + 1 - head)
        for kind, mark in _MARKS.items():
            for fraction in (at for at, each in playback.landmarks if each == kind):
                cells[min(round(fraction * last), last)] = mark
        cells[head] = ("●", f"{palette.STRONG} {palette.ACTIVE}")
        clock = percent(playback.fraction)
        if playback.seconds is not None and playback.total_seconds is not None:
            shown = (playback.seconds, playback.total_seconds)
            clock = "/".join(units.duration(round(seconds)) for seconds in shown)
        speed = f"{playback.speed:,.0f}×" if playback.speed >= 10 else f"{playback.speed:.2g}×"
        facts = joined(clock, speed, (f"by {playback.basis}", palette.FAINT))
        return [text(" ▶ " if playback.playing else " ‖ ", *cells, "  ", facts)]

    def on_click(self, event: events.Click) -> None:
        if self.playback and event.x < _LEAD + (cells := self._cells(self.playback)):
            self.post_message(self.Clicked((event.x - _LEAD) / (cells - 1)))
