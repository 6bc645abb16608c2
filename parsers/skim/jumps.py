"""Finds how far the lessons hold, and what the rows up to there say."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain, compress, count, pairwise, repeat
from operator import eq, le, ne, not_, sub
from typing import TypeVar

from jobwatch.model.skimmed import Column, Count, Skimmed
from jobwatch.parsers.parser import Parser
from jobwatch.parsers.skim.lessons import (
    ANY_SERIAL,
    CLOCKS,
    DONE,
    EPOCH,
    STEP,
    Figure,
    Lesson,
    Lessons,
    Role,
)
from jobwatch.parsers.skim.page import Page
from jobwatch.parsers.skim.strangers import Strangers

T = TypeVar("T")

_SHORTEST_JUMP = 8


class Jumps:
    def __init__(self, page: Page, lessons: Lessons, parser: Parser) -> None:
        self._page, self._lessons = page, lessons
        self._strangers = Strangers(page, parser)

    @property
    def _counter(self) -> Figure | None:
        return next((each for each in (STEP, DONE) if each in self._lessons.latest), None)

    def reach(self, start: int) -> int:
        """The first row from `start` on that the lessons do not account for."""
        if not self._counter:
            return start
        first = self._strangers.first_of_all if self._lessons.followed else self._strangers.first
        stop = first(start, self._lessons.by_shape.keys())
        for lesson in self._lessons.by_shape.values():
            stop = min(stop, *_doubtful_rows(lesson, start, stop))
        for figure, latest in self._lessons.latest.items():
            if figure.role is Role.FIXED or figure.role is Role.RISING:
                rows, values = self._merged(figure, start, stop)
                holds = map(eq if figure.role is Role.FIXED else le, [latest, *values], values)
                stop = next(compress(rows, map(not_, holds)), stop)
        return stop

    def passed(self, start: int, stop: int) -> None:
        """Notes where the rising figures stand after rows that the lessons accounted for."""
        latest = self._lessons.latest
        for lesson in self._lessons.by_shape.values():
            part = lesson.table.between(start, stop)
            for figure, slots in lesson.slots.items() if part.start < part.stop else ():
                if figure.role is Role.RISING:
                    last = lesson.table.column(slots[0])[part.stop - 1]
                    latest[figure] = max(latest[figure], last)

    def within(self, start: int, stop: int) -> tuple[range, Skimmed] | None:
        """Whole steps. The last one is left to be read, and so is the last row of each shape."""
        counter = self._counter
        if not counter or stop - start < _SHORTEST_JUMP:
            return None
        rows, counts = self._merged(counter, start, stop)
        before = self._lessons.latest[counter]
        turns = list(compress(count(), map(ne, [before, *counts], counts)))
        writers = self._writers(counter, start, stop, turns)
        tables = (lesson.table for lesson in self._lessons.by_shape.values())
        last = min(min(t.rows[t.between(start, stop)][-1:], default=stop) for t in tables)
        ends = turns[: len(writers)]
        del ends[bisect_right(ends, bisect_right(rows, last) - 1) :]
        if len(ends) < 2 or rows[ends[-1]] - rows[ends[0]] < _SHORTEST_JUMP:
            return None
        jumped = range(rows[ends[0]], rows[ends[-1]])
        skimmed = self._skimmed(start, jumped, writers[0])
        return (jumped, skimmed) if skimmed else None

    def _writers(self, counter: Figure, start: int, stop: int, turns: list[int]) -> list[int]:
        """How many writers report each whole step, for as long as they are the same ones."""
        lessons = [each for each in self._lessons.by_shape.values() if counter in each.slots]
        numbered = any(figure.role is Role.WRITER for figure in self._lessons.latest)
        names = {lesson.writer for lesson in lessons}
        if not numbered and len(names) == 1:
            return [1] * (len(turns) - 1)
        parts = ((lesson, lesson.table.between(start, stop)) for lesson in lessons)
        _, writers = _in_order(
            (each.table.rows[part], _writers_in(each, part)) for each, part in parts
        )
        steps = [set(writers[first:end]) for first, end in pairwise(turns)]
        if steps and self._lessons.writer not in steps[0]:
            return []
        sizes = list(map(sub, turns[1:], turns))
        unlike = (
            each != steps[0] or size != sizes[0] for each, size in zip(steps, sizes, strict=True)
        )
        return [len(each) for each in steps[: next(compress(count(), unlike), len(steps))]]

    def _skimmed(self, start: int, rows: range, writers: int) -> Skimmed | None:
        """None where the lines are more mixed than a Skimmed can tell."""
        lessons, latest = self._lessons.by_shape.values(), self._lessons.latest
        manners = {(DONE in each.slots, each.stamped) for each in lessons if STEP in each.slots}
        from_bar, stamped = next(iter(manners), (False, False))
        counts: dict[Figure, Count] = {}
        for counter in latest.keys() & CLOCKS:
            where, values = self._merged(counter, rows.start, rows.stop)
            timed, elapsed = self._merged(CLOCKS[counter], rows.start, rows.stop)
            if timed and timed != where:
                return None
            earlier = self._merged(counter, start, rows.start)[1]
            counts[counter] = Count(
                max([latest[counter], *earlier]), where, values, elapsed or None
            )
        steps, frames = counts.get(STEP), counts.get(DONE)
        times = self._page.times(steps.rows) if steps and stamped else None
        if len(manners) > 1 or (stamped and not times):
            return None
        losses, epochs, metrics, other_metrics = [], None, {}, set()
        for figure, column in self._columns(rows, steps):
            if figure == EPOCH:
                epochs = column
                continue
            name, *others = names = self._names(figure, rows)
            if not math.isfinite(sum(column.values)) or name in metrics:
                return None
            if others:
                other_metrics |= names
            elif figure.role is Role.LOSS:
                losses.append(column)
            else:
                metrics[name] = column
        if len(losses) > 1:
            return None
        loss, dates = next(iter(losses), None), None
        if loss and from_bar and not loss.stepped:
            where, values = self._merged(STEP, rows.start, rows.stop + 1)
            dates = [values[bisect_right(where, row)] for row in loss.rows]
        return Skimmed(
            kinds={kind for lesson in lessons for kind in lesson.kinds},
            steps=steps,
            frames=frames,
            from_bar=from_bar,
            writers=writers,
            epochs=epochs,
            loss=loss,
            loss_dates=dates,
            metrics=metrics,
            lingering=any(lesson.lingers for lesson in lessons),
            other_metrics=other_metrics,
            times=times,
            place=self._page.place,
        )

    def _columns(self, rows: range, steps: Count | None) -> Iterator[tuple[Figure, Column]]:
        shared: Column | None = None
        for figure in self._lessons.latest:
            if figure.role not in (Role.LOSS, Role.METRIC) and figure != EPOCH:
                continue
            where, values = self._merged(figure, rows.start, rows.stop)
            if not values:
                continue
            if shared and where == shared.rows:
                shared = shared._replace(values=values, stepped=figure.stepped)
            else:
                shared = Column.of(where, values, steps.at(where) if steps else [], figure.stepped)
            yield figure, shared

    def _names(self, figure: Figure, rows: range) -> set[str]:
        if ANY_SERIAL not in figure.name:
            return {figure.name}
        return {
            figure.name.replace(ANY_SERIAL, digits.decode())
            for lesson in self._lessons.by_shape.values()
            for slot in lesson.slots.get(Figure(Role.SERIAL, figure.name), [])[:1]
            for digits in lesson.table.texts(slot, lesson.table.between(rows.start, rows.stop))
        }

    def _merged(self, figure: Figure, start: int, stop: int) -> tuple[list[int], list[float]]:
        """The rows that hold a figure, whatever their shape, and its values."""
        return _in_order(
            (table.rows[part], table.column(lesson.slots[figure][0])[part])
            for lesson in self._lessons.by_shape.values()
            if figure in lesson.slots and (part := (table := lesson.table).between(start, stop))
        )


def _in_order(parts: Iterable[tuple[list[int], list[T]]]) -> tuple[list[int], list[T]]:
    filled = [part for part in parts if part[0]]
    if len(filled) == 1:
        return filled[0]
    by_row = dict(chain.from_iterable(zip(*part, strict=True) for part in filled))
    rows = sorted(by_row)
    return rows, [by_row[row] for row in rows]


def _doubtful_rows(lesson: Lesson, start: int, stop: int) -> Iterator[int]:
    """Of those that do not fit the shape, or leave open which slot a figure is, the first."""
    table = lesson.table
    part, at = table.between(start, stop), bisect_left(table.misfits, start)
    yield min(table.misfits[at : at + 1], default=stop)
    for first, *others in lesson.slots.values():
        for other in others:
            values, rivals = table.column(first)[part], table.column(other)[part]
            if values != rivals:
                yield next(compress(table.rows[part], map(ne, values, rivals)), stop)


def _writers_in(lesson: Lesson, part: slice) -> list[tuple[object, ...]]:
    slots = (slots[0] for figure, slots in lesson.slots.items() if figure.role is Role.WRITER)
    names = repeat(lesson.writer, part.stop - part.start)
    return list(zip(names, *(lesson.table.column(slot)[part] for slot in slots), strict=True))
