"""Progress bars, each at its last frame."""

from msgspec import Struct, field

from jobwatch.model import caps
from jobwatch.model.place import Origin, Place
from jobwatch.model.progress_samples import ProgressSamples, Tick
from jobwatch.model.section import Capped, Event, Section
from jobwatch.model.skimmed import Skimmed

# Ranks that share a log without a label are never quite in step.
_CLOCK_SKEW_SECONDS = 2


class Progress(Event, frozen=True):
    """One frame of a bar. Bytes have the unit `B`; `rate` is per second."""

    label: str
    done: float
    total: float | None
    unit: str = "it"
    elapsed: float | None = None
    remaining: float | None = None
    rate: float | None = None
    depth: int = 0


class BarDismissed(Event, frozen=True):
    """The frame in this line is not one of the job's own, such as an installer's row for a file."""


class Bar(Struct, gc=False):
    """A bar that several ranks draw stands where the slowest of them does."""

    frame: Progress
    place: Place
    began: Place
    passes: int = 1
    was_nested: bool = False
    ranks_left_out: bool = False
    samples: ProgressSamples = field(default_factory=ProgressSamples)
    writers: dict[Origin, tuple[Progress, Place]] = field(default_factory=dict)

    @property
    def slowest(self) -> tuple[Progress, Place]:
        return min(self.writers.values(), key=lambda written: written[0].done)

    @property
    def done(self) -> float:
        return self.slowest[0].done

    @property
    def fraction(self) -> float | None:
        return min(self.done / self.frame.total, 1) if self.frame.total else None

    @property
    def finished(self) -> bool:
        return self.fraction == 1

    def advance(self, frame: Progress, place: Place) -> None:
        origin = place.origin
        if before := self.writers.get(origin):
            self.writers[origin] = (frame, place)
        else:
            self._admit(frame, place)
        if origin == self.began.origin:
            if before and _restarted(before[0], frame):
                self._begin_again(place)
            self.samples.note(_tick(frame.done, frame.elapsed, place), frame.total, frame.rate)
        if frame.depth > 0:
            self.was_nested = True
        self.frame = frame
        self.place = place

    def _admit(self, frame: Progress, place: Place) -> None:
        writers, origin = self.writers, place.origin
        renamed = origin.rank is None or origin.node != self.place.origin.node
        if writers and renamed and _restarted(self.frame, frame):
            # A pod or a process was replaced. Whoever is still alive will draw again.
            writers.clear()
            self._begin_again(place)
        if len(writers) < caps.RANKS:
            writers[origin] = (frame, place)
        else:
            self.ranks_left_out = True

    def _begin_again(self, place: Place) -> None:
        self.passes, self.began, self.samples = self.passes + 1, place, ProgressSamples()


def _tick(done: float, elapsed: float | None, place: Place) -> Tick:
    """With a clock of its own it needs no offset, which would tell a frame from its redrawing."""
    return Tick(done, place.time, place.offset) if elapsed is None else Tick(done, elapsed, None)


def _restarted(before: Progress, now: Progress) -> bool:
    if before.elapsed is None or now.elapsed is None:
        return now.done < before.done
    if now.elapsed < before.elapsed - _CLOCK_SKEW_SECONDS:
        return True
    return now.done < before.done and (now.done == 0 or before.done == before.total)


_Key = tuple[str, float | None, int]


class Bars(Section):
    """Ordered by last change. A bar that is drawn again from its start counts another pass."""

    handles = (Progress, BarDismissed)

    items: Capped[_Key, Bar] = field(default_factory=lambda: Capped(caps.BARS, "bars"))

    def apply(self, event: Progress | BarDismissed, place: Place) -> None:
        if not isinstance(event, Progress):
            if (newest := self.items.newest()) and newest.place == place:
                self.items.popitem()
            return
        key = (event.label, event.total, event.depth)
        if bar := self.items.pop(key, None):
            self.items[key] = bar
        else:
            bar = self._take_renamed(event, place) or self._take_nested_again(event)
            bar = self.items.put(key, bar or Bar(event, place, place))
        bar.advance(event, place)

    def may_skim(self, skimmed: Skimmed) -> bool:
        bar, frames = self.items.newest(), skimmed.frames
        if not bar or not frames or skimmed.writers > 1 or bar.place.origin != bar.began.origin:
            return False
        if bar.frame.total and frames.values and frames.values[-1] >= bar.frame.total:
            return False  # what follows a full count may be no frames
        return bar.frame.done == frames.before and bar.samples.zero is None

    def skim(self, skimmed: Skimmed) -> None:
        bar, frames = self.items.newest(), skimmed.frames
        if not (bar and frames and bar.frame.total):
            return

        def tick_at(at: int) -> Tick:
            elapsed = frames.elapsed[at] if frames.elapsed else None
            return _tick(frames.values[at], elapsed, skimmed.place(frames.rows[at]))

        bar.samples.skim(frames, bar.frame.total, tick_at)

    def caps_hit(self) -> list[str]:
        hit = super().caps_hit()
        if any(bar.ranks_left_out for bar in self.items.values()):
            hit.append(f"Only {caps.RANKS:,} ranks of a bar are kept")
        return hit

    def _take_renamed(self, frame: Progress, place: Place) -> Bar | None:
        """A label may change with every frame, and a nested bar draws its last frame unnested."""
        for age, key in enumerate(reversed(self.items)):
            if age > 8:
                break
            label, total, depth = key
            written = self.items[key].writers.get(place.origin)
            if not written or total != frame.total:
                continue
            before = written[0]
            if depth == frame.depth or (label == frame.label and not frame.depth):
                went_on = before.done <= frame.done and not _restarted(before, frame)
                another = before.done == total and label != frame.label and frame.elapsed == 0
                return self.items.pop(key) if went_on and not another else None
        return None

    def _take_nested_again(self, frame: Progress) -> Bar | None:
        """The next pass of a nested bar, whose last frame was unnested."""
        key = (frame.label, frame.total, 0)
        closed = self.items.get(key)
        return self.items.pop(key) if closed and closed.was_nested else None
