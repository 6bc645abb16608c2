"""Where a training run began again: after a crash or a requeue, or as the next of a sweep."""

from msgspec import Struct, field

from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.section import Event
from jobwatch.model.training.curves import Curves
from jobwatch.model.training.step_counter import StepCounter

# A quick bar skips its first frames.
_SKIPPED_SHARE = 0.05


class Resumed(Event, frozen=True):
    """The job says that it goes on from a checkpoint."""

    checkpoint: str | None = None
    step: int | None = None
    sure: bool = True
    """Otherwise it only loaded one, as an evaluation or a fine-tuning does too."""


class Attempt(Struct):
    """Any but a run's very first. Positions are on the x of the run's curves."""

    place: Place
    reached: float | None = None
    left: Place | None = None
    """How far the attempt before it came, and where it last moved, if this log shows that."""
    first: float | None = None
    """The first position that it reported. A bar's opening zero is none."""
    drawn: bool = False
    """By a bar, which shows the very first step that is done."""
    said: Resumed | None = None
    interrupted: bool = False
    """The log shows that the attempt before it was cut short."""
    announced: bool = False
    """A launcher or a scheduler says that it began."""
    fell: bool = False
    afresh: bool = False
    """The count went all the way back."""
    settled: bool = False
    """Until its first loss, it may yet turn out to be only the next epoch."""

    @property
    def start(self) -> float | None:
        """Where it went back to. A log that counts by epochs may name a step of another scale."""
        named = self.said.step if self.said else None
        if self.first is None or (named and self.first / 2 <= named <= self.first):
            return named
        return self.first - self.drawn

    @property
    def explained(self) -> bool:
        return self.interrupted or self.announced or self.said is not None


class Attempts(Struct):
    """An attempt is open from its first sign until its first loss, and is then settled."""

    items: list[Attempt] = field(default_factory=list)
    """The newest ones."""
    dropped: int = 0
    undone: float = 0
    """How much of the counter's reading is no part of the run's own steps."""
    open: bool = False
    interrupted: bool = False
    """An error has come since the last step."""
    requeued: bool = False
    loaded: tuple[Resumed, Place] | None = None
    stops: list[tuple[int, float]] = field(default_factory=list)
    """The offset of the last error at each position that had any."""
    _undone_before: float = 0
    _first_count: float | None = None

    @property
    def awaiting_a_step(self) -> bool:
        return self.open and self.items[-1].first is None

    @property
    def may_go_back(self) -> bool:
        """The log has given reason to expect the count to fall."""
        return self.open or self.interrupted or self.requeued or self.loaded is not None

    @staticmethod
    def goes_on_from(loaded: Resumed, counter: StepCounter, *, fell: bool) -> bool:
        """A checkpoint that was loaded was resumed from, if the run goes on from about there."""
        step, count = loaded.step, counter.step or counter.epoch or 0
        return (step <= count <= 2 * step) if step and counter.step else fell and count > 1

    def join_midway(self, counter: StepCounter, *, drawn: bool) -> None:
        """At a log's first step. One that counts within an epoch hides the epochs before it."""
        step, earlier = counter.step or 0, 0.0
        if counter.per_epoch:
            said = self.items[-1].said if self.items else None
            whole, total = counter.whole(), counter.total_steps
            if said and said.step and total and said.step >= total:
                earlier = said.step - said.step % total
            elif whole and drawn:
                earlier = whole[0] - step
        self.undone = counter.reading - step - earlier

    def note_error(self, x: float | None, place: Place) -> None:
        if x is not None:
            earlier = self.stops[:-1] if self.interrupted else self.stops
            self.stops = [*earlier[-caps.ATTEMPTS :], (place.offset, x)]
        self.interrupted = True

    def begin(self, place: Place, x: float, moved: Place | None, curves: Curves) -> Attempt:
        """The attempt that has yet to take a step, or else a new one. The run stood at `x`."""
        last = self.items[-1] if self.open else None
        if last and (last.first is not None or (last.announced and self.interrupted)):
            self._close(curves, lap=last.afresh and not last.explained)
        if not self.open:
            self._add(Attempt(place, x if moved else None, moved))
            self.open, self._undone_before = True, self.undone
        attempt = self.items[-1]
        attempt.interrupted |= self.interrupted
        self.interrupted = self.requeued = False
        return attempt

    def shown_already(self, said: Resumed) -> Attempt | None:
        """Buffered output may tell of a resume long after the bar has shown it."""
        last = self.items[-1] if self.items and not self.interrupted else None
        if not (last and last.drawn and last.first and said.step):
            return None
        return last if 0 <= last.first - said.step <= max(last.first * _SKIPPED_SHARE, 1) else None

    def forget_unexplained(self) -> None:
        """The newest falls of the count have turned out to be other ranks' lines."""
        while self.items and not self.open and self.items[-1].fell and not self.items[-1].explained:
            self.items.pop()

    def go_back(self, counter: StepCounter, reached: float, *, same_total: bool) -> None:
        attempt = self.items[-1]
        attempt.fell, attempt.afresh = True, not same_total
        lowest = 1 if counter.step is None else counter.step
        self.undone = counter.reading - max(reached - counter.fall, min(lowest, reached))

    def note_step(self, counter: StepCounter, *, drawn: bool) -> bool:
        """Whether it begins an attempt that no fall of the count has shown."""
        count = (counter.epoch or 0) if counter.step is None else counter.step
        opening, self.interrupted = self._first_count or 0, False
        if drawn and not count:
            return False
        self.loaded = None
        if self._first_count is None:
            self._first_count = count or None
        if not self.awaiting_a_step:
            return False
        attempt = self.items[-1]
        attempt.first, attempt.drawn = counter.reading - self.undone, drawn
        if drawn:
            opening = max(opening, (counter.total_steps or 0) * _SKIPPED_SHARE)
        attempt.afresh |= attempt.fell and count <= opening
        return not attempt.fell

    def note_leap(self, x: float, began: Place, curves: Curves) -> None:
        """A bar opened at zero, and leapt to where an earlier attempt had come."""
        if self.items and self.items[-1].first == x:
            self.items[-1].afresh = False
            return
        self._close(curves, lap=False)
        self._add(Attempt(began, first=x, drawn=True, settled=True))
        if not curves.loss.count:
            curves.cut(x)

    def settle(self, curves: Curves, loss: float, *, validation: bool, epoch_fell: bool) -> None:
        """Going back repeats the losses. Another lap of a counter goes on from the last one."""
        attempt, curve = self.items[-1], curves.validation if validation else curves.loss
        if attempt.first is None:
            return
        far = attempt.afresh or (attempt.fell and attempt.first < (attempt.reached or 0) / 2)
        lap = far and not (attempt.explained or epoch_fell)
        if lap and curve.first is not None and curve.last is not None:
            then = next((y for x, y in curve.points() if x >= attempt.first), curve.last)
            lap = loss < ((curve.first if attempt.afresh else then) + curve.last) / 2
        self._close(curves, lap=lap)

    def _add(self, attempt: Attempt) -> None:
        self.items.append(attempt)
        if len(self.items) > caps.ATTEMPTS:
            del self.items[0]
            self.dropped += 1

    def _close(self, curves: Curves, *, lap: bool) -> None:
        if not self.open:
            return
        attempt = self.items[-1]
        self.open, attempt.settled = False, True
        if lap:
            self.items.pop()
            self.undone = self._undone_before
        elif attempt.first is not None and (attempt.fell or not attempt.left):
            curves.cut(attempt.first)
