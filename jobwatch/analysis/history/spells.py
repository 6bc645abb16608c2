"""Slow spells and silences: where the steps took much longer than they usually did."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from jobwatch import units
from jobwatch.analysis.history.entry import Entry, Happening, unit_of
from jobwatch.model.arrivals import Arrivals
from jobwatch.model.place import Place
from jobwatch.model.training import Training
from jobwatch.model.training.pace import Mark

_SLOW_FACTOR = 1.8
_SILENT_FACTOR = 4
_LEAST_SECONDS_LOST = 120
_ONE_GAP_SHARE = 0.8
_RECURRING = 3
_BEYOND_ROUTINE = 3
_MOST_TOLD = 4


class _Spell(NamedTuple):
    since: Mark
    until: Mark
    usual: float
    """Seconds for each step, in the rest of its leg."""
    silent: bool
    lasting: bool

    @property
    def seconds(self) -> float:
        return self.until.seconds - self.since.seconds

    @property
    def lost(self) -> float:
        return self.seconds - self.usual * (self.until.worked - self.since.worked)


def legs_of(training: Training, arrivals: Arrivals) -> list[list[Mark]]:
    """By the log's own clocks; without any, by when the last attempt's lines were seen to come."""
    if legs := training.clock.pace.legs():
        return legs
    marks: list[Mark] = []
    undone = training.counter.reading - training.x
    for tick in training.clock.samples.ticks:
        seconds = arrivals.time_at(tick.offset)
        if seconds is not None and tick.place and (not marks or seconds > marks[-1].seconds):
            marks.append(Mark(seconds, tick.done, tick.done - undone, tick.place, 0))
    return [marks] if marks else []


def usual_seconds(leg: Sequence[Mark]) -> float | None:
    """For each step: half of the work went faster."""
    stretches = sorted((_pace(*pair), pair[1].worked - pair[0].worked) for pair in _stretches(leg))
    left = sum(worked for _, worked in stretches) / 2
    for pace, worked in stretches:
        left -= worked
        if left <= 0:
            return pace
    return None


def spells(training: Training, legs: Sequence[Sequence[Mark]]) -> Iterator[Entry]:
    found = [spell for leg in legs for spell in _slow_parts(leg)]
    telling = [spell for spell in found if not _is_routine(spell, found, training)]
    for spell in sorted(telling, key=lambda spell: -spell.lost)[:_MOST_TOLD]:
        since, until, length = spell.since, spell.until, units.roughly(spell.seconds)
        if spell.silent:
            kind, text = Happening.SILENCE, f"no {unit_of(training)} for {length}"
        else:
            times = f"{_pace(since, until) / spell.usual:.1f}".removesuffix(".0")
            kind, text = Happening.SLOWDOWN, f"{times} times slower for {length}"
            text += ", and still" if spell.lasting and until is legs[-1][-1] else ""
        yield Entry(kind, text, since.place, since.x, until=until.place)


def _stretches(leg: Sequence[Mark]) -> list[tuple[Mark, Mark]]:
    return [(since, until) for since, until in pairwise(leg) if until.worked > since.worked]


def _pace(since: Mark, until: Mark) -> float:
    return (until.seconds - since.seconds) / (until.worked - since.worked)


def _slow_parts(leg: Sequence[Mark]) -> Iterator[_Spell]:
    usual = usual_seconds(leg)
    if not usual:
        return
    for slow, pairs in groupby(_stretches(leg), lambda pair: _pace(*pair) > usual * _SLOW_FACTOR):
        run = list(pairs)
        since, until = run[0][0], run[-1][1]
        spell = _Spell(since, until, usual, silent=False, lasting=until is leg[-1])
        if not slow or since is leg[0] or spell.lost < _LEAST_SECONDS_LOST:  # a start warms up
            continue
        before, after = max(run, key=lambda pair: pair[1].quiet or 0)
        gap = after.quiet or (after.seconds - before.seconds if len(run) == 1 else 0)
        if gap < spell.seconds * _ONE_GAP_SHARE:
            yield spell
        elif _pace(before, after) > usual * _SILENT_FACTOR:
            yield _Spell(before, after, usual, silent=True, lasting=False)


def _is_routine(spell: _Spell, found: Sequence[_Spell], training: Training) -> bool:
    """Evaluations and checkpoints hold the steps up, again and again and about as long."""
    if len(found) >= _RECURRING and spell.lost < _BEYOND_ROUTINE * median(s.lost for s in found):
        alike = [each for each in found if spell.lost / 2 < each.lost < spell.lost * 2]
        if len(alike) >= _RECURRING:
            return True
    if not spell.silent:
        return False
    busy = [each for each in found if each.silent and _was_busy(each, training)]
    others = [each.lost for each in busy if each is not spell]
    return spell in busy and not (others and spell.lost > _BEYOND_ROUTINE * median(others))


def _was_busy(spell: _Spell, training: Training) -> bool:
    since, until = spell.since, spell.until
    if any(_between(each.place, since, until) for each in training.checkpoints.items):
        return True
    return any(since.x <= x <= until.x for x, _ in training.validation_loss.points())


def _between(place: Place, since: Mark, until: Mark) -> bool:
    return since.place.offset <= place.offset <= until.place.offset
