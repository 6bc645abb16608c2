"""How long a run has taken, and how fast it goes."""

from msgspec import Struct, field

from jobwatch.model.place import Place
from jobwatch.model.progress_samples import ProgressSamples, Tick
from jobwatch.model.skimmed import Count, Skimmed
from jobwatch.model.training.events import Trained
from jobwatch.model.training.pace import Pace

_RECENT_TIMES = 16


class RunClock(Struct):
    """It goes by the producer's own clock where the lines have one, else by their timestamps."""

    pace: Pace = field(default_factory=Pace)
    samples: ProgressSamples = field(default_factory=ProgressSamples)
    recent_seconds_each: list[float] = field(default_factory=list)
    _elapsed: float | None = None
    _earlier_epochs: float = 0
    """What they took, where the clock begins again with each."""
    _earlier_attempts: float = 0

    @property
    def seconds(self) -> float:
        """How long it is known to have trained, by the clock in its own lines or bars."""
        return self._earlier_attempts + self._earlier_epochs + (self._elapsed or 0)

    def note(
        self, event: Trained, place: Place, worked: float, x: float, *, opening: bool, drawn: bool
    ) -> bool:
        """True if this report shows that the run's bar began with a leap."""
        seconds = place.time
        if event.elapsed is not None:
            if self._elapsed is None:
                self.samples = ProgressSamples(zero=worked if opening else None)
                if place.time is None:
                    self.pace.begin_leg()
            elif event.elapsed < min(self._elapsed - 1, self._elapsed / 2):  # ranks' clocks differ
                self._earlier_epochs += self._elapsed
            self._elapsed = event.elapsed
            seconds = self._earlier_epochs + event.elapsed
        elif self._elapsed is not None:
            if event.loss is None or drawn:
                return False
            # The lines have stopped giving their time.
            self.samples, self._elapsed = ProgressSamples(), None
        # A bar's frames come too thick to keep each one.
        grain = event.total_steps if event.from_bar else None
        leapt = self.samples.note(Tick(worked, seconds, place.offset, place), grain, event.bar_rate)
        if (seconds := place.time or seconds) is not None:
            self.pace.note(seconds, worked, x, place)
        return leapt

    def note_duration(self, seconds: float) -> None:
        self.recent_seconds_each.append(seconds)
        del self.recent_seconds_each[:-_RECENT_TIMES]

    def begin_afresh(self) -> None:
        self._earlier_attempts, self.samples = self.seconds, ProgressSamples()
        self.recent_seconds_each, self._elapsed, self._earlier_epochs = [], None, 0
        self.pace.begin_leg()

    def may_skim(self, steps: Count) -> bool:
        return self.samples.zero is None and (steps.elapsed is None) == (self._elapsed is None)

    def skim(
        self, skimmed: Skimmed, steps: Count, worked: float, undone: float, total: int | None
    ) -> None:
        """`worked` is where the counter stood before these steps."""
        shift, clock = worked - steps.before, steps.elapsed
        if clock and self._earlier_epochs:
            clock = [self._earlier_epochs + elapsed for elapsed in clock]

        def report(at: int) -> tuple[float, float, Place]:
            done = steps.values[at] + shift
            return done, done - undone, skimmed.place(steps.rows[at])

        def tick_at(at: int) -> Tick:
            done, _, place = report(at)
            return Tick(done, clock[at] if clock else place.time, place.offset, place)

        if skimmed.from_bar and total:
            self.samples.skim(steps, total, tick_at)
        if times := skimmed.times or clock:
            self.pace.skim(times, report)
