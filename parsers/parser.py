"""Offers each line to the formats that want it, and collects their events."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import repeat

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.alerts import own_fault
from jobwatch.model.place import Place
from jobwatch.model.section import Event
from jobwatch.parsers.aftermath import FOLLOWED, Aftermath
from jobwatch.parsers.format import CLAIMED, KEEP_READING, LOOK_BACK, Format
from jobwatch.parsers.framing import Block, Framer
from jobwatch.parsers.scanner import Scanner, scanner_for

Said = tuple[Event, Place]

# A writer that stays silent for this many lines, and two turns of the others, is not waited for.
_PATIENCE = 2_000
# A general format does not wait out a whole run of lines that other formats claim.
_PATIENCE_WHEN_OWED = 200
_BETWEEN_FRAMES = 2
# Kubernetes cuts long lines into pieces marked P, and marks the last piece F.
_CRI_LITERALS = (" stdout P ", " stderr P ")
_NO_TIME = b"2000-00-00T00:00:00Z"
_CRI = re.compile(rb"\S{20,40} (stdout|stderr) ([PF]) ?")


class Parser:
    def __init__(self, formats: Sequence[Format], *, prefilter: bool = True) -> None:
        """Without `prefilter` no shortcut is taken, which is how tests prove the shortcuts."""
        self.formats = list(formats)
        self.lines_used = [0] * len(formats)
        """By format: how many lines it has made something of."""
        self._literals = (
            *(each.literals if prefilter or each.literals_decide else () for each in formats),
            _CRI_LITERALS,
        )
        self._mutes = tuple(word for each in formats for word in each.mutes)
        self._unmuted = sum(1 << n for n, each in enumerate(formats) if each.needs_every_frame)
        self._piece = 1 << len(formats)
        self._unmuted |= self._piece
        self._working = (1 << len(formats)) - 1
        self._skipping = 0
        if prefilter and not any(each.needs_every_frame for each in formats):
            self._skipping = sum(1 << n for n, each in enumerate(formats) if each.redundant_frames)
        self._framer = Framer()
        self._aftermath = Aftermath()
        self._holds: dict[str, tuple[int, int]] = {}
        """By writer: the formats that asked for its next line, and when they give up."""
        self._lines_while_holding = 0
        self._pieces: dict[bytes, bytes] = {}
        self._last_place = Place(1, 0)

    def feed(self, data: bytes) -> list[Said]:
        block = self._framer.take(data)
        said: list[Said] = []
        holds, pieces, skipping = self._holds, self._pieces, self._skipping
        at = 0
        for start, end, mask in self.scanner.hits(block.breaks):
            if start < at:
                continue
            follows_closely = start - at <= _BETWEEN_FRAMES
            if (holds or pieces) and at < start:
                self._read_while_holding(block, at, start, said)
            self._read(block, start, end, mask, said)
            at = end + 1
            if follows_closely and mask & skipping and not (holds or pieces):
                for number in _bits(mask & skipping):
                    pattern = self.formats[number].redundant_frames
                    if pattern and (run := pattern.match(block.raw, start)):
                        at = max(run.end(), at)
                        break
        self._read_while_holding(block, at, len(block.raw), said)
        self._framer.passed(block)
        return said

    @property
    def matches(self) -> Counter[str]:
        """`lines_used`, by name."""
        used = zip(self.formats, self.lines_used, strict=True)
        return sum((Counter({each.name: lines}) for each, lines in used if lines), Counter())

    @property
    def line_number(self) -> int:
        return self._framer.number

    @property
    def holding(self) -> bool:
        """Whether some format waits for a next line."""
        return bool(self._holds or self._pieces)

    @property
    def follower(self) -> int | None:
        """The number of the one format that waits for a next line, of one writer."""
        waiting = [number for mask, _ in self._holds.values() for number in _bits(mask)]
        alone = len(waiting) == 1 and waiting[0] < len(self.formats) and not self._pieces
        return waiting[0] if alone else None

    @cached_property
    def scanner(self) -> Scanner:
        return scanner_for(self._literals, self._mutes, self._unmuted)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "scanner"}

    def formats_in(self, mask: int) -> list[Format]:
        return [self.formats[number] for number in _bits(mask & self._working)]

    def jump(self, data: bytes) -> None:
        self._framer.passed(self._framer.take(data))

    def leap(self, offset: int) -> None:
        self._framer = Framer(offset=offset, number=self._framer.number + 1)

    def finish(self) -> list[Said]:
        """What the unterminated last line and any open shapes say. Ends this parser's use."""
        said = self.feed(b"\n")
        for stream in list(self._pieces):
            said += self.feed(b"%b %b F \n" % (_NO_TIME, stream))
        for number in _bits(self._working):
            try:
                said += [(event, self._last_place) for event in self.formats[number].finish()]
            except Exception as error:
                said.append((self._set_aside(number, error), self._last_place))
        return said

    def _read_while_holding(self, block: Block, at: int, until: int, said: list[Said]) -> None:
        while at < until and (self._holds or self._pieces):
            end = block.breaks.find(b"\n", at)
            if end > at:
                self._read(block, at, end, 0, said)
            at = end + 1

    def _read(self, block: Block, start: int, end: int, mask: int, said: list[Said]) -> None:
        if mask < self._piece and not self._pieces:
            line = block.line(start, block.raw[start:end])
        else:
            joined = self._join_pieces(block.raw[start:end])
            line, mask = block.line(start, joined), self.scanner.mask(joined)
        if line is None:
            return
        place, held, patience, claimed = line.place, 0, 0, False
        followed = self._aftermath.watches
        if self._holds:
            held, patience = self._take_hold(place.origin.label)
            mask |= held
            if held and place.origin.label in followed:
                said += zip(self._aftermath.read(line), repeat(place))
        for number in _bits(mask & self._working):
            format_ = self.formats[number]
            if claimed and format_.general:
                if held >> number & 1 and patience > 0:  # it is still owed a line
                    self._hold(place, number, min(patience, _PATIENCE_WHEN_OWED))
                continue
            spoke = False
            try:
                for event in format_.parse(line):
                    if event is KEEP_READING:
                        self._hold(place, number)
                    elif event is CLAIMED:
                        claimed = True
                    elif event is LOOK_BACK:
                        format_.look_back(block.lines_above(place, format_.looks_past_blanks))
                    else:
                        said.append((event, place))
                        spoke = True
                        if type(event) in FOLLOWED:
                            self._aftermath.note(event, place)
            except Exception as error:
                said.append((self._set_aside(number, error), place))
                spoke = True
            if spoke:
                self.lines_used[number] += 1
                self._last_place = place
                claimed = claimed or format_.claims
        if followed and place.origin.label in followed:
            self._hold(place, len(self.formats))

    def _set_aside(self, number: int, error: Exception) -> Event:
        self._working &= ~(1 << number)
        return own_fault(f"set the {self.formats[number].name} format aside", error)

    def _hold(self, place: Place, number: int, patience: int | None = None) -> None:
        writer, holds = place.origin.label, self._holds
        deadline = self._lines_while_holding + (patience or _PATIENCE + 2 * len(holds))
        if earlier := holds.get(writer):
            holds[writer] = (earlier[0] | 1 << number, max(earlier[1], deadline))
        elif len(holds) < caps.RANKS:
            holds[writer] = (1 << number, deadline)
        else:
            return
        self._last_place = place

    def _take_hold(self, writer: str) -> tuple[int, int]:
        """The formats that waited for this writer's line, and for how many more they would have."""
        holds = self._holds
        self._lines_while_holding = now = self._lines_while_holding + 1
        mask, due = holds.pop(writer, (0, 0))
        while holds and holds[oldest := next(iter(holds))][1] <= now:
            del holds[oldest]
        return mask, due - now

    def _join_pieces(self, raw: bytes) -> bytes:
        """The whole line once its last piece is here; until then nothing."""
        piece = _CRI.match(raw)
        if piece is None:  # a bar's frames follow a CR, and show that the piece before was whole
            self._pieces.clear()
            return raw
        earlier = self._pieces.pop(piece[1], None)
        joined = earlier + raw[piece.end() :] if earlier else raw
        if piece[2] == b"F" or len(joined) >= caps.LINE_BYTES:
            return joined[: caps.LINE_BYTES]
        self._pieces[piece[1]] = joined
        return b""


@lru_cache(maxsize=1024)
def _bits(mask: int) -> tuple[int, ...]:
    return tuple(number for number in range(mask.bit_length()) if mask >> number & 1)
