"""How often a job writes, and so how long a silence must be to mean something."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from msgspec import Struct

from jobwatch.analysis.age import age_of
from jobwatch.analysis.progress import MainProgress
from jobwatch.model.view import View

_RECENT = 200
_FEWEST_GAPS = 4
_SHORTEST_STALL = 60
_TIMES_USUAL = 10
_TIMES_LONGEST = 2
# Once a bar is full, or with no rhythm to go by, the job may be at some long and silent task.
_BETWEEN_TASKS = 10 * 60
_WITHOUT_RHYTHM = 30 * 60
# Python and C write a full buffer at a time to a file: 8 KiB, or the file system's 4 KiB.
_BUFFER_BYTES = 4_000


class StallLimit(Struct, frozen=True):
    usual: float | None
    """Seconds between writes."""
    limit: float
    """A longer silence is a stall."""
    buffered: bool
    """The silence may only be output that waits in a buffer."""


def stall_limit(view: View, progress: MainProgress | None) -> StallLimit:
    gaps = _gaps(view.arrivals.times[-_RECENT:]) or _gaps(_stamped_steps(view))
    if gaps:
        usual, longest = median(gaps), max(gaps)
    elif progress and progress.rate:
        usual = longest = max(1 / progress.rate, _pause_of_slow_reports(view))
    else:
        return StallLimit(None, _WITHOUT_RHYTHM, _looks_buffered(view))
    limit = max(_SHORTEST_STALL, _TIMES_USUAL * usual, _TIMES_LONGEST * longest)
    if progress and progress.total and progress.done >= progress.total:
        limit = max(limit, _BETWEEN_TASKS)
    return StallLimit(usual, limit, _looks_buffered(view))


def last_sign_of_life(view: View) -> int:
    """An offset: the log's end, unless a GPU monitor has written since the work last moved."""
    gpu, moved = view.job.gpus.items.newest(), view.job.evidence.last_moved
    sampled = gpu and moved and view.gpus_sampled is None and gpu.place.offset > moved.offset
    return moved.offset if moved and sampled else view.read


def standstill(view: View, progress: MainProgress | None, now: float) -> float | None:
    """How long work that is under way has not moved, if that is far longer than it takes."""
    moved = view.job.evidence.last_moved
    if not view.live or not moved or not progress or progress.fraction == 1 or not progress.rate:
        return None
    age, usual = age_of(view, moved, now), max(1 / progress.rate, _pause_of_slow_reports(view))
    too_long = age and age.seconds > max(_BETWEEN_TASKS, _TIMES_USUAL * usual)
    return age.seconds if age and too_long else None


def _gaps(times: Sequence[float]) -> list[float]:
    gaps = [later - earlier for earlier, later in pairwise(times) if later > earlier]
    return gaps if len(gaps) >= _FEWEST_GAPS else []


def _stamped_steps(view: View) -> list[float]:
    """Times of recent training reports, unless a bar is drawn between them."""
    job = view.job
    bar = job.bars.items.newest()
    if job.training.place is None or (bar and bar.place.offset >= job.training.place.offset):
        return []
    return [tick.seconds for tick in job.training.clock.samples.ticks if tick.seconds is not None]


def _pause_of_slow_reports(view: View) -> float:
    """A bar is drawn at every count, but a training loop may report every thousandth."""
    ticks = view.job.training.clock.samples.ticks
    if view.job.bars.items or len(ticks) < 2:
        return 0
    before, last = ticks[-2:]
    return 0 if before.seconds is None or last.seconds is None else last.seconds - before.seconds


def _looks_buffered(view: View) -> bool:
    """Bars go to stderr, which is never held back. Anything else in a file may be."""
    if view.source.recorded or view.source.alive:
        return False
    sizes = [later - earlier for earlier, later in pairwise(view.arrivals.ends[-6:])]
    if len(sizes) >= 2:
        return min(sizes) >= _BUFFER_BYTES
    bar = view.job.bars.items.newest()
    drawing = bar is not None and view.read - bar.place.offset < _BUFFER_BYTES
    return not drawing and view.last_stamp is None
