"""What a format is: a small parser for one producer, with the examples that prove it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct

from jobwatch.model.section import Event
from jobwatch.parsers.line import Line


class Example(Struct, frozen=True):
    log: str
    gives: Mapping[str, object]
    """Part of what `summary --json` says of `log`. A list must match item by item."""
    also: tuple[str, ...] = ()
    """Other formats that rightly read some of these lines, such as `tqdm`."""


KEEP_READING = Event()
"""Yield this to get the same writer's next line, whether or not it holds a literal."""

CLAIMED = Event()
"""Yield this to keep a line that says nothing from the general formats."""

LOOK_BACK = Event()
"""Yield this to have `look_back` called at once."""


class Format:
    """An instance reads one log. Its state must be bounded, and plain enough to pickle."""

    name: str
    reads: str
    """One line for `jobwatch formats`."""
    checked_against: Literal["real output", "source", "its examples"]
    literals: tuple[str, ...]
    """A line is offered only if its raw bytes hold one of these; with none, every line is.

    Rare ones keep reading fast. None may span a colour code or a run of spaces.
    """
    literals_decide = False
    """The patterns accept more than the literals do, so the search for them is no mere shortcut."""
    mutes: tuple[str, ...] = ()
    """No built-in format is offered a line with one of these: it is chatter, or a user's prompt."""
    general = False
    """It goes by structure, not by one producer's words, and gets only unclaimed lines."""
    claims = True
    """A line of which it makes an event is kept from the general formats that come after it."""
    routine = False
    """Of a long run of its reports that differ only in their numbers, it need see only the ends.

    Its numbers go into its events as they are, and never decide which events there are.
    """
    examples: tuple[Example, ...]
    redundant_frames: re.Pattern[bytes] | None = None
    """A shortcut: from a frame's start, it matches the frames that add nothing to the next one.

    The frame that it starts at is still read, and so is the one after the match.
    """
    redrawn_frames: re.Pattern[bytes] | None = None
    """The same, for frames with other lines between them, which do not have a frame's literals.

    The frames that it skips are not claimed.
    """

    looks_past_blanks = False
    """A blank line does not end what `look_back` is given."""

    needs_every_frame = False
    """Turns those shortcuts off."""

    def parse(self, line: Line) -> Iterable[Event]:
        raise NotImplementedError

    def look_back(self, above: Iterator[Line]) -> None:
        """`above` gives the same writer's lines just before this one, the nearest first."""

    def finish(self) -> Iterable[Event]:
        """What a shape that is still open amounts to, if the log ends here."""
        return ()
