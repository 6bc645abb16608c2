"""Learns which number in a shape is which figure, from the events of lines that were read."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from jobwatch.model.bars import Progress
from jobwatch.model.metrics import Measured
from jobwatch.model.training import Trained
from jobwatch.parsers.line_reader import LineReader
from jobwatch.parsers.parser import Said
from jobwatch.parsers.skim.page import NUMBER, Page, Table, number_in


class Role(IntEnum):
    FIXED = auto()
    RISING = auto()
    WRITER = auto()
    LOSS = auto()
    METRIC = auto()
    SERIAL = auto()
    """A long number in a metric's name, which may be another in each line."""


class Figure(NamedTuple):
    role: Role
    name: str
    stepped: bool = False


STEP, DONE = Figure(Role.RISING, "step"), Figure(Role.RISING, "done")
EPOCH = Figure(Role.RISING, "epoch")
CLOCKS = {STEP: Figure(Role.RISING, "run's clock"), DONE: Figure(Role.RISING, "bar's clock")}
ANY_SERIAL = "\0"
_NUMBER = re.compile(NUMBER)
_SERIAL = re.compile(r"(\D*+)([0-9]{3,18})(\D*+)")
_Found = list[tuple[Figure, float | None]]


@dataclass
class Lesson:
    table: Table
    slots: dict[Figure, list[int]]
    """Every slot that has held the figure so far. Where two differ, the line must be read."""
    writer: bytes
    """The writer's name without its numbers."""
    kinds: set[type]
    stamped: bool
    lingers: bool


class Lessons:
    """They hold for as long as the lines that are read bear them out."""

    def __init__(self, page: Page, reader: LineReader) -> None:
        self._page, self._reader, self._parser = page, reader, reader.parser
        self.by_shape: dict[bytes, Lesson] = {}
        self.latest: dict[Figure, float] = {}
        self.writer: tuple[object, ...] = ()
        """Of the last line with a count: its name without numbers, and those."""
        self.followed = False
        """The rows are a format's that asks for every next line, so no other row may be passed."""
        self._label: str | None = None
        self._others = [not each.routine for each in self._parser.formats]

    def read(self, rows: range) -> None:
        """Has the reader read these rows, and learns from what it made of them."""
        page, before = self._page, self._used_by_others()
        follower = self._parser.follower
        used = 0 if follower is None else self._parser.lines_used[follower]
        said = self._reader.feed(page.text(rows.start, rows.stop))
        followed = follower is not None and follower == self._parser.follower
        followed = followed and self._parser.lines_used[follower or 0] == used + len(rows)
        if followed != self.followed:
            self.followed = followed
            self.forget()
        routine = self._used_by_others() == before
        by_offset: dict[int, list[Said]] = defaultdict(list)
        for each in said:
            by_offset[each[1].offset].append(each)
        for row in rows if routine else ():
            events = by_offset.pop(page.offset + page.start_of(row), None)
            if events and not self._learn_from(row, events):
                self.forget()
        if by_offset:
            self.forget()

    def _used_by_others(self) -> int:
        """How many lines the formats that are not routine have made something of."""
        return sum(compress(self._parser.lines_used, self._others))

    @property
    def allow_a_jump(self) -> bool:
        return self._parser.follower is not None if self.followed else not self._parser.holding

    def forget(self) -> None:
        self.by_shape.clear()
        self.latest.clear()

    def _learn_from(self, row: int, said: list[Said]) -> bool:
        page, figures = self._page, _figures_in(said)
        table = page.table_like(row) if figures else None
        if not figures or not table:
            return False
        numbers = [number_in(text) for text in table.texts_in(row)]
        slots = {
            figure: [slot for slot, number in enumerate(numbers) if number == value]
            for figure, value in figures.items()
        }
        label = next((e.label for e, _ in said if isinstance(e, Progress)), self._label)
        fixed = ((f, value) for f, value in figures.items() if f.role is Role.FIXED)
        known = self.by_shape.get(page.shapes[row])
        if (
            label != self._label
            or any(self.latest.get(figure, value) != value for figure, value in fixed)
            or (known and known.slots.keys() != slots.keys())
        ):
            self.forget()
        elif known:
            slots = {f: [slot for slot in known.slots[f] if slot in slots[f]] for f in slots}
        if not all(slots.values()):  # a figure that was worked out, or came from another line
            return False
        parser = self._parser
        wanting = () if known else parser.formats_in(parser.scanner.mask(page.lines[row]))
        if any(each.needs_every_frame for each in wanting):
            return False
        place, kinds = said[0][1], {type(event) for event, _ in said}
        writer, stamped = _NUMBER.sub(b"", place.origin.label.encode()), place.time is not None
        # A frame may have its writer from the start of its line.
        if page.place(row) != place or (stamped and page.times([row]) != [place.time]):
            return False
        lingers = any(isinstance(event, Measured) and event.lingers for event, _ in said)
        self.by_shape[page.shapes[row]] = Lesson(table, slots, writer, {*kinds}, stamped, lingers)
        self.latest |= figures
        if STEP in figures or (DONE in figures and STEP not in self.latest):
            self.writer = (writer, *(n for f, n in figures.items() if f.role is Role.WRITER))
        self._label = label
        return True


def _figures_in(said: Sequence[Said]) -> dict[Figure, float] | None:
    """The figures of one line, or None if it is no routine report."""
    found: _Found = []
    for event, _ in said:
        if isinstance(event, Progress):
            found += [(DONE, event.done), (Figure(Role.FIXED, "total"), event.total)]
            found += [(CLOCKS[DONE], event.elapsed), *_numbers_in(event.label, Role.FIXED, "label")]
        elif isinstance(event, Trained) and not event.text and not event.stepless:
            if event.validation_loss is not None and not event.from_bar:  # a bar only repeats it
                return None
            fractional = bool(event.epoch and event.epoch % 1)
            found += [
                (STEP, event.step),
                (Figure(Role.FIXED, "total steps"), event.total_steps),
                (EPOCH if fractional else Figure(Role.FIXED, "epoch"), event.epoch),
                (Figure(Role.FIXED, "total epochs"), event.total_epochs),
                (Figure(Role.LOSS, "loss", event.step is not None), event.loss),
                (Figure(Role.FIXED, "validation loss"), event.validation_loss),
                (Figure(Role.WRITER, "rank"), event.rank),
                (CLOCKS[STEP], event.elapsed),
            ]
        elif isinstance(event, Measured):
            stepped = event.moment is not None
            for name, value in event.values.items():
                found += _metric(name, value, stepped)
            found.append((STEP, event.moment and event.moment[1]))
        else:
            return None
    figures: dict[Figure, float] = {}
    for figure, number in (*found, *_numbers_in(said[0][1].origin.label, Role.WRITER, "writer")):
        if number is not None and figures.setdefault(figure, number) != number:
            return None
    return figures


def _metric(name: str, value: float, stepped: bool) -> _Found:
    """Digits are no part of a shape, so those of a name have to be followed too."""
    if serial := _SERIAL.fullmatch(name):
        name = f"{serial[1]}{ANY_SERIAL}{serial[3]}"
        digits: _Found = [(Figure(Role.SERIAL, name), int(serial[2]))]
    else:
        digits = _numbers_in(name, Role.FIXED, name)
    return [(Figure(Role.METRIC, name, stepped), value), *digits]


@lru_cache(maxsize=1024)
def _numbers_in(text: str, role: Role, name: str) -> _Found:
    numbers = (number_in(each) for each in _NUMBER.findall(text.encode()))
    unreadable = float("nan")  # which no slot equals
    return [
        (Figure(role, f"{name} {at}"), unreadable if number is None else number)
        for at, number in enumerate(numbers)
    ]
