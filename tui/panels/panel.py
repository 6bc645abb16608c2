"""What every panel is: a box when there is room, one line when there is not, a list on Enter."""

from collections.abc import Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

from rich.text import Text
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.reactive import reactive

from jobwatch.model.place import Place
from jobwatch.report import palette
from jobwatch.report.drawing import Piece, gauge, joined, text
from jobwatch.report.table import Table
from jobwatch.tui.arrangement import FOLDED, Rows
from jobwatch.tui.drawn import Drawn
from jobwatch.tui.footer import Hint
from jobwatch.tui.scene import Scene

Data = TypeVar("Data")

TITLE_WIDTH = 13
_ROOM_FOR_FACTS = 62


class Listing(NamedTuple):
    title: Text
    table: Table
    places: Sequence[Place | None]
    """The line that said each row."""
    start: int = 0
    keys: str = ""
    filters: Sequence[str] = ()
    """What Enter on each row narrows the log to."""


class Panel(Drawn, Generic[Data], can_focus=True):
    TITLE: ClassVar[str]
    PRIORITY: ClassVar[int]
    """Who gets room after the chosen panel and the current activity; lower is first."""
    HINTS: ClassVar[Sequence[Hint]] = ()
    KEY: ClassVar[str] = ""
    """Shows this panel alone above the log, from anywhere."""

    data: reactive[Data | None] = reactive(None, repaint=False)
    _region = Region()

    class Opened(Message):
        pass

    class Reshaped(Message):
        """A key changed how many rows it wants."""

    def pick(self, scene: Scene) -> Data | None:
        """This panel's slice of the scene, or None if the log has nothing for it."""
        raise NotImplementedError

    def wants(self, data: Data, width: int) -> Rows:
        raise NotImplementedError

    def body(self, data: Data, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    def digest(self, data: Data, width: int) -> Text:
        raise NotImplementedError

    def details(self, data: Data) -> Listing:
        raise NotImplementedError

    def captions(self, data: Data) -> tuple[Piece, Piece]:
        """What follows the title, and the note in the lower border."""
        return None, None

    def activity_at(self) -> int:
        """For a panel that shows a kind of work: the offset at which it last moved."""
        return -1

    def wants_a_place(self) -> bool:
        """Whether it is on the board unasked. If not, its KEY reaches it."""
        return True

    def wants_spare_room(self) -> bool:
        """Whether it is on a wide board unasked."""
        return self.wants_a_place()

    def priority(self) -> int:
        return self.PRIORITY

    def sideways(self, steps: int) -> bool:
        """Take the left or right key, if it means something here."""
        return False

    def rows_wanted(self, width: int) -> Rows:
        assert self.data is not None
        least, best, most = self.wants(self.data, width)
        return Rows(min(least, best), best, max(best, most))

    def rows_filled(self, width: int, most: int) -> int:
        assert self.data is not None
        return len(self.body(self.data, width, max(most, 1)))

    def listing(self) -> Listing:
        assert self.data is not None
        return self.details(self.data)

    @property
    def title(self) -> str:
        return self.TITLE

    def titled(self, *pieces: Piece) -> Text:
        return joined((self.title, palette.STRONG), *pieces)

    def place(self, region: Region) -> None:
        if region != self._region:
            self._region = region
            self.display = region.height > 0
            self.set_class(region.height == FOLDED, "-folded")
            self.styles.offset = region.offset
            self.styles.width, self.styles.height = region.size
            self.redraw()  # a box of one row and a folded panel have the same size inside

    def watch_data(self) -> None:
        if self.data is not None:
            caption, note = self.captions(self.data)
            self.set_titles(self.titled(caption), text(note))
            self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        if self.data is None:
            return []
        if self._region.height != FOLDED:
            return self.body(self.data, width, height)
        style = f"{palette.STRONG} {'reverse' if self.has_focus else ''}"
        padding = " " * (TITLE_WIDTH - len(self.title))
        return [text((self.title, style), padding, self.digest(self.data, width - TITLE_WIDTH))]

    def on_focus(self) -> None:
        self.call_next(self.watch_data)

    def on_blur(self) -> None:
        self.call_next(self.watch_data)

    def on_click(self, event: events.Click) -> None:
        if event.chain > 1:
            self.post_message(self.Opened())


def gauge_line(fraction: float | None, facts: Text, width: int, style: str) -> Text:
    """A gauge and its figures. The gauge keeps its length while the figures change."""
    if fraction is None:
        return facts
    cells = min(max(width - _ROOM_FOR_FACTS, width // 7), max(width - facts.cell_len - 2, 6))
    return text(gauge(fraction, cells, style), "  ", facts)
