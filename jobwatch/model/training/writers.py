"""Which step each rank of a training run last reported."""

from typing import NamedTuple

from msgspec import Struct, field

from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.skimmed import Column, Count

Position = tuple[float, int]
"""An epoch and a step."""

# Ranks that share a log without a label arrive a report or two out of order.
_MOST_REPORTS_LATE = 3
_MOST_TURNS = 16


class LastStep(NamedTuple):
    """A writer's last word, and how many it has had."""

    position: Position
    place: Place
    steps_before: int
    """How many distinct steps the run had reported by then."""
    reports: int


class Writers(Struct):
    """Tells a slower rank's old step from a run that has begun again."""

    last: dict[str, LastStep] = field(default_factory=dict)
    steps: int = 0
    """How many distinct steps have been reported."""
    longest_turn: int = 0
    """The most of them between two words of one writer."""
    left_out: bool = False
    """Whether there were more of them than are kept."""
    take_turns: bool = False
    """Ranks without a label each flush many reports at once."""
    echo: bool = False
    """Some step was reported twice, and so by several ranks."""
    _left_at: list[tuple[Position, int]] = field(default_factory=list)
    """Where the count stood before its last falls, and how far it went with each report."""
    _newest: list[Position] = field(default_factory=list)
    """Without the run's first, a return to which is always a new start."""

    def is_out_of_order(self, position: Position) -> bool:
        return position in self._newest

    def is_anothers_turn(
        self, position: Position, run: Position, place: Place, moved: Place | None
    ) -> bool:
        """Of an old step without a label: it is dated earlier, or takes up where one left off."""
        if moved and moved.time and place.time and place.time < moved.time - 1:
            return True
        if self.take_turns or position in self._newest:
            return self.take_turns
        # A flush ends in mid-line, which costs a report.
        self.take_turns = any(
            epoch == position[0] and 0 < position[1] - step <= 2 * stride
            for (epoch, step), stride in self._left_at
        )
        if len(self._newest) > _MOST_REPORTS_LATE:
            stride = self._newest[-1][1] - self._newest[-2][1]
            self._left_at = [*self._left_at[-_MOST_TURNS:], (run, stride)]
        return self.take_turns

    def is_late(self, name: str, position: Position, run: Position, place: Place) -> bool:
        """Note a report, and say whether the run has left its step behind."""
        behind = position < run
        if not name:
            return behind and self.is_out_of_order(position)
        before = self.last.get(name)
        if before is None:
            # A requeued job has the same ranks, but new names for its pods and processes.
            ranked = name.isdecimal() or place.origin.rank is not None
            restarted = behind and not ranked and self.steps > _MOST_REPORTS_LATE + 1
            restarted = restarted and position not in self._newest
        else:
            restarted = position < before.position
        if restarted:
            self.last, self.steps, before = {}, 0, None
        if before or len(self.last) < caps.RANKS:
            steps, reports = (before.steps_before, before.reports) if before else (0, 0)
            self.longest_turn = max(self.longest_turn, self.steps - steps)
            self.last[name] = LastStep(position, place, self.steps, reports + 1)
        else:
            self.left_out = True
        return behind and not restarted

    def reached(self, position: Position, *, first: bool) -> None:
        self.steps += 1
        self._newest = [] if first else [*self._newest[-_MOST_REPORTS_LATE:], position]

    def at(self, step: float) -> list[str]:
        return [name for name, last in self.last.items() if last.position[1] == step]

    def skim(self, count: Count, writers: int, epoch: float, epochs: Column | None) -> None:
        steps, reports = len(count.values), count.reports // writers
        for name in self.at(count.before):
            position, place, steps_before, earlier = self.last[name]
            self.last[name] = LastStep(position, place, steps_before + steps, earlier + reports)
        self.steps += steps
        newest = slice(-_MOST_REPORTS_LATE - 1, None)
        own = dict(zip(epochs.steps, epochs.values, strict=True)) if epochs else {}
        reached = [(own.get(step, epoch), int(step)) for step in count.values[newest]]
        self._newest = [*self._newest, *reached][newest]
