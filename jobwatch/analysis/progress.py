"""The main activity, and the time that it has left."""

from bisect import bisect
from enum import Enum, auto
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from jobwatch.analysis.speed import TimedCount, recent_rate, timed_counts
from jobwatch.analysis.transfer import Transfer, transfer
from jobwatch.model.bars import Bar
from jobwatch.model.place import Place
from jobwatch.model.progress_samples import Tick
from jobwatch.model.quantization import Run
from jobwatch.model.training import Training
from jobwatch.model.view import View

# Without the escapes that show nesting, an inner bar begins right under its outer one.
_NESTING_LINES = 2
_LONGEST_INTERLUDE = 900
_NEGLIGIBLE_SHARE = 0.1
# A bar that erases itself often never draws its 100%.
_LAST_FRAME = 0.995


class Work(Enum):
    TRAINING = auto()
    QUANTIZING = auto()
    DOWNLOADING = auto()
    OTHER = auto()
    """A bar that belongs to none of these."""


class MainProgress(Struct, frozen=True):
    kind: Work
    label: str
    done: float
    total: float | None
    unit: str
    place: Place
    fraction: float | None = None
    """Of the whole activity, through nested bars and epochs."""
    rate: float | None = None
    """Recent `unit`s per second."""
    seconds_left: float | None = None
    """An estimate, as of `place`."""
    history: tuple[TimedCount, ...] = ()
    """What the rate was taken from."""
    elapsed: float | None = None
    """By the clock of a bar that has run since about the start of the job."""


def main_progress(view: View) -> MainProgress | None:
    """Training or quantizing while it lasts, whatever it draws on the way; else the newest work."""
    bar, server_up = view.job.bars.items.newest(), view.job.evidence.server_up
    if bar and server_up and bar.place.offset < server_up.offset:
        bar = None  # of its start-up, which is over however far the last frame got
    long_work = _newest(_training(view), _quantizing(view))
    if long_work and long_work.fraction not in (None, 1) and not _outlasts(bar, long_work):
        return long_work
    drawn = _nested(view, bar) if bar else None
    going = transfer(view)
    if bar and drawn and going and _counts_files(drawn):
        # In its first second a bar has counted only the small files.
        if bar.began < going.place and (going.whole or not bar.frame.elapsed):
            drawn = None
        elif bar.place >= going.place or going.total_bytes is None:
            going = None
    return _newest(going and _downloading(going), long_work, drawn)


def _counts_files(around: MainProgress) -> bool:
    """A bar around a download, such as `shards: 3/55`, says more than the file in hand does."""
    return around.unit != "B" and around.seconds_left is not None


def _outlasts(bar: Bar | None, work: MainProgress) -> bool:
    """Whether `work` must be over, as a later bar has run too long to be a part of it."""
    if bar is None or bar.began.offset <= work.place.offset:
        return False
    nearly_done = (work.fraction or 0) > _LAST_FRAME
    return nearly_done or (bar.frame.elapsed or 0) > _LONGEST_INTERLUDE


def _newest(*activities: MainProgress | None) -> MainProgress | None:
    return max(filter(None, activities), key=lambda each: each.place.offset, default=None)


def _left(work: float | None, rate: float | None) -> float | None:
    return work / rate if work and work > 0 and rate else None


def _training(view: View) -> MainProgress | None:
    training = view.job.training
    counter = training.counter
    uncounted = counter.step is None and counter.epoch is None
    if not (training.place and training.began) or uncounted:
        return None
    if bar := _bar_around(view, training.began, training):
        around = _nested(view, bar, inner=_bar_of(view, training))
        unit = "epoch" if "epoch" in around.label.lower() else around.unit
        place = max(around.place, training.place)
        return replace(around, kind=Work.TRAINING, label="training", unit=unit, place=place)

    history = timed_counts(training.clock.samples.ticks, view.arrivals)
    own = _bar_of(view, training)
    rate = recent_rate(history, _stated_rate(own) if own else None)
    if training.clock.samples.may_have_leapt and training.step != training.total_steps:
        rate = None
    if rate is None and training.clock.recent_seconds_each:
        rate = 1 / median(training.clock.recent_seconds_each)
    label, whole = "training", counter.whole()
    if counter.step is None:
        done, total, unit = counter.epoch or 0, counter.total_epochs, "epoch"
    else:
        done, total, unit = counter.step, counter.total_steps, "step"
        if counter.per_epoch and whole:
            done, total = map(int, whole)
        elif counter.per_epoch:  # how many will follow is unknown
            label, whole = f"epoch {counter.position[0]:g}", (done, total) if total else None
    return MainProgress(
        *(Work.TRAINING, label, done, total, unit, training.place),
        fraction=whole and whole[0] / whole[1],
        rate=rate,
        seconds_left=_left(whole and whole[1] - whole[0], rate),
        elapsed=_running_for(view, own) if own and not counter.per_epoch else None,
        history=tuple(history),
    )


def _bar_of(view: View, training: Training) -> Bar | None:
    """The bar that shows the run's own steps."""
    bars = reversed(view.job.bars.items.values())
    counts = (training.step, training.total_steps)
    return next((bar for bar in bars if (bar.frame.done, bar.frame.total) == counts), None)


def _bar_around(view: View, began: Place, training: Training) -> Bar | None:
    """A bar of epochs or trials that knows more of the whole than the training's lines do."""
    own = _bar_of(view, training)
    if own and (outer := _outer(view, own)):
        return outer
    if training.counter.whole() and not training.counter.restarts:
        return None
    for bar in reversed(view.job.bars.items.values()):
        if bar.place.offset < began.offset:
            break
        spans_it = bar.passes == 1 and bar.began.offset <= began.offset
        # One as long as an epoch is the first epoch's own.
        if spans_it and bar.frame.total not in (None, 0, training.total_steps):
            return bar
    return None


def _quantizing(view: View) -> MainProgress | None:
    run = view.job.quantizations.runs.newest()
    if run is None:
        return None
    label = run.facts.phase or "quantizing"
    if bar := _bar_across(view, run):
        place = max(bar.place, run.place)
        counted = replace(_of_bar(view, bar), kind=Work.QUANTIZING, label=label, place=place)
        return replace(counted, fraction=1, seconds_left=None) if run.finished else counted
    if not run.layers:
        return None
    finished = sorted(layer.place for layer in run.layers.values() if layer.done)
    # A run that was resumed, or a log that was cut, begins with the earlier layers done.
    first = next(iter(run.layers))
    before = first.number if first == min(run.layers) else 0
    done, total = before + len(finished), run.facts.layers_total
    ticks = [Tick(count, at.time, at.offset) for count, at in enumerate(finished, before + 1)]
    history = timed_counts(ticks, view.arrivals)
    rate = recent_rate(history) or _logged_rate(run)
    return MainProgress(
        *(Work.QUANTIZING, label, done, total, "layer", run.place),
        fraction=min(done / total, 1) if total else None,
        rate=rate,
        seconds_left=_left(total and total - done, rate),
        history=tuple(history),
    )


def _bar_across(view: View, run: Run) -> Bar | None:
    """The quantizer's own count of tensors, or a bar that has run on through its layers."""
    places = sorted(layer.place.offset for layer in run.layers.values())
    for bar in reversed(view.job.bars.items.values()):
        frame = bar.frame
        if bar.place.offset < (places[-2] if places[2:] else run.began.offset):
            break
        if frame.label == run.tool:
            fits = frame.unit != "layer" or frame.elapsed is not None
        elif frame.total == run.facts.layers_total:
            fits = True
        else:
            outlived = bisect(places, bar.place.offset) - bisect(places, bar.began.offset)
            fits = bar.passes == 1 and outlived >= 2
        if fits and frame.total:
            return bar
    return None


def _logged_rate(run: Run) -> float | None:
    times = [layer.figure("seconds") for layer in list(run.layers.values())[-9:] if layer.done]
    known = [seconds for seconds in times if seconds]
    return 1 / median(known) if known else None


def _downloading(going: Transfer) -> MainProgress:
    return MainProgress(
        *(Work.DOWNLOADING, "downloading", going.done_bytes, going.total_bytes, "B", going.place),
        fraction=going.fraction,
        rate=going.rate,
        seconds_left=going.seconds_left,
    )


def _nested(view: View, bar: Bar, inner: Bar | None = None) -> MainProgress:
    """The outermost bar around `bar`, helped on by the bar that runs inside it."""
    while outer := _outer(view, bar):
        inner, bar = bar, outer
    whole = _of_bar(view, bar)
    if not inner or not whole.total or inner.began.offset < bar.place.offset or bar.finished:
        return whole
    part = _of_bar(view, inner)
    rate, share = whole.rate, part.fraction or 0
    if rate is None and part.rate and part.total and not whole.done:
        rate = part.rate / part.total
    elif rate and inner.frame.elapsed is not None and whole.done:
        # One step of the outer bar may hold several inner ones, so the clock is the better guide.
        share = min(share, (inner.frame.elapsed + 1) * rate)
    done = whole.done + share
    return replace(
        whole,
        elapsed=None if whole.elapsed is None else whole.elapsed + (inner.frame.elapsed or 0),
        place=inner.place,
        fraction=done / whole.total,
        rate=rate,
        seconds_left=_left(whole.total - done, rate),
    )


def _outer(view: View, inner: Bar) -> Bar | None:
    for bar in reversed(view.job.bars.items.values()):
        if bar.began.offset >= inner.began.offset or not _is_open(bar):
            continue
        if bar.frame.unit == "B" or bar.frame.total == inner.frame.total == bar.done + 1:
            continue
        if bar.frame.depth < inner.frame.depth:
            return bar
        if bar.frame.depth == inner.frame.depth and not inner.frame.depth:
            redrawn = bar.place.offset > inner.began.offset and bar.passes == 1
            above = 0 <= inner.began.line - bar.place.line <= _NESTING_LINES
            if redrawn or (above and bar.done + 1 < (bar.frame.total or 0)):
                return bar
    return None


def _is_open(bar: Bar) -> bool:
    return bool(bar.frame.total) and not bar.finished


def _running_for(view: View, bar: Bar) -> float | None:
    """A bar's clock stands for the job's, unless an earlier bar shows that it misses much."""
    elapsed = bar.frame.elapsed
    if elapsed is None or bar.passes > 1 or bar.finished:
        return None
    earlier = (each for each in view.job.bars.items.values() if each.place < bar.began)
    missed = max((each.frame.elapsed or 0 for each in earlier), default=0)
    return elapsed if missed <= elapsed * _NEGLIGIBLE_SHARE else None


def _stated_rate(bar: Bar) -> float | None:
    """After a leap a bar overstates its speed. Its last frame has the mean, which can be mended."""
    frame, head_start = bar.slowest[0], bar.samples.head_start
    if not head_start:
        return frame.rate
    return frame.rate * (1 - head_start / frame.done) if frame.rate and bar.finished else None


def _of_bar(view: View, bar: Bar) -> MainProgress:
    frame, _ = bar.slowest
    history = timed_counts(bar.samples.ticks, view.arrivals)
    rate = recent_rate(history, _stated_rate(bar))
    left = _left(frame.total and frame.total - frame.done, rate)
    return MainProgress(
        *(Work.OTHER, bar.frame.label or "progress", frame.done, frame.total, frame.unit),
        place=bar.place,
        fraction=bar.fraction,
        elapsed=_running_for(view, bar),
        rate=rate,
        seconds_left=left or (None if bar.samples.head_start else frame.remaining or None),
        history=tuple(history),
    )
