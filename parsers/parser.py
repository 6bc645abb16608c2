"""Offers each line to the formats that want it, and collects their events."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat

from jobwatch.model import caps
from jobwatch.model.alerts import own_fault
from jobwatch.model.place import Place
from jobwatch.model.section import Event
from jobwatch.parsers.aftermath import FOLLOWED, Aftermath
from jobwatch.parsers.format import CLAIMED, KEEP_READING, LOOK_BACK, Format
from jobwatch.parsers.framing import Block, Framer
from jobwatch.parsers.line import Line
from jobwatch.parsers.passage import Passage
from jobwatch.parsers.scanner import Scanner
from jobwatch.parsers.selection import Selector, bits
from jobwatch.parsers.waits import Waits

Said = tuple[Event, Place]
_Endings = dict[int, tuple[Line, list[Event]]]


class Parser:
    def __init__(self, formats: Sequence[Format], *, prefilter: bool = True) -> None:
        """Without `prefilter` no shortcut is taken, which is how tests prove the shortcuts."""
        self.formats = list(formats)
        self.lines_used = [0] * len(formats)
        """By format: how many lines it has made something of."""
        self._working = (1 << len(formats)) - 1
        self._selector = Selector(self.formats, prefilter=prefilter)
        self._framer = Framer()
        self._aftermath = Aftermath()
        self._waits: dict[int, Waits] = {}
        """By format, of those that wait."""
        self._awaited_after = Waits()
        self._last_place = Place(1, 0)

    def feed(self, data: bytes) -> list[Said]:
        """Each format goes through many lines at a time, which keeps its code in the processor's
        cache. What it says depends on no later format, so the order of events can be restored.
        """
        block = self._framer.take(data)
        said: list[Said] = []
        for passage in self._passages(block):
            own: list[Said] = []
            endings: _Endings = {}
            for number in sorted({*passage.wanted, *self._waits}):
                if self._working >> number & 1:
                    self._take_turn(number, passage, own, endings)
            own[:0] = self._follow_up(endings, passage)
            said += sorted(own, key=_offset_of)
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
        return bool(self._waits or self._awaited_after.due or self._selector.pieces)

    @property
    def follower(self) -> int | None:
        """The number of the one format that waits for a next line, of one writer."""
        waiting = [number for number, waits in self._waits.items() for _ in waits.due]
        alone = len(waiting) == 1 and not (self._awaited_after.due or self._selector.pieces)
        return waiting[0] if alone else None

    @property
    def scanner(self) -> Scanner:
        return self._selector.scanner

    def formats_in(self, mask: int) -> list[Format]:
        return [self.formats[number] for number in bits(mask & self._working)]

    def jump(self, data: bytes) -> None:
        self._framer.passed(self._framer.take(data))

    def leap(self, offset: int) -> None:
        self._framer = Framer(offset=offset, number=self._framer.number + 1)

    def finish(self) -> list[Said]:
        """What the unterminated last line and any open shapes say. Ends this parser's use."""
        said = self.feed(b"\n")
        if pieces := self._selector.last_pieces():
            said += self.feed(pieces)
        for number in bits(self._working):
            try:
                said += [(event, self._last_place) for event in self.formats[number].finish()]
            except Exception as error:
                said.append((self._set_aside(number, error), self._last_place))
        return said

    def _passages(self, block: Block) -> Iterator[Passage]:
        selection, size = self._selector.select(block), caps.LINES_AT_A_TIME
        later = (start for start, _, _ in selection.segments[size::size])
        for number, (start, stop) in enumerate(pairwise([0, *later, len(block.raw)])):
            segments = selection.segments[number * size : (number + 1) * size]
            yield Passage(selection, segments, range(start, stop))

    def _take_turn(
        self, number: int, passage: Passage, said: list[Said], endings: _Endings
    ) -> None:
        format_, waits = self.formats[number], self._waits.pop(number, None) or Waits()
        parse, general, claims = format_.parse, format_.general, format_.claims
        claimed, wanted, last = passage.claimed, passage.wanted[number], None
        if general:  # a claimed line comes below only if it is waited for
            wanted = [line for line in wanted if line.place.offset not in claimed]
        for line in waits.lines(wanted, passage):
            place, spoke = line.place, False
            if general and place.offset in claimed:
                waits.still_owed(place.origin.label)
                continue
            try:
                for event in parse(line):
                    if event is KEEP_READING:
                        waits.ask((last := place).origin.label)
                    elif event is CLAIMED:
                        claimed.add(place.offset)
                    elif event is LOOK_BACK:
                        above = passage.block.lines_above(place, format_.looks_past_blanks)
                        format_.look_back(above)
                    else:
                        said.append((event, place))
                        spoke = True
                        if type(event) in FOLLOWED:
                            endings.setdefault(place.offset, (line, []))[1].append(event)
            except Exception as error:
                said.append((self._set_aside(number, error), place))
                return
            if spoke:
                self.lines_used[number] += 1
                last = place
                if claims:
                    claimed.add(place.offset)
        if waits.due:
            self._waits[number] = waits
        if last and last.offset >= self._last_place.offset:
            self._last_place = last

    def _follow_up(self, endings: _Endings, passage: Passage) -> Iterator[Said]:
        aftermath, waits = self._aftermath, self._awaited_after
        if not (endings or waits.due):
            return
        for line in waits.lines((endings[offset][0] for offset in sorted(endings)), passage):
            place, writer = line.place, line.place.origin.label
            if writer in aftermath.watches:
                yield from zip(aftermath.read(line), repeat(place))
            for event in endings[place.offset][1] if place.offset in endings else ():
                aftermath.note(event, place)
            if writer in aftermath.watches:
                waits.ask(writer)

    def _set_aside(self, number: int, error: Exception) -> Event:
        self._working &= ~(1 << number)
        return own_fault(f"set the {self.formats[number].name} format aside", error)


def _offset_of(said: Said) -> int:
    return said[1].offset
