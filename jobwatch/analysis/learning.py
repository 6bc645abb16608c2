"""Is it learning? The best validation loss, and a trend only where something is wrong."""

from enum import StrEnum, auto
from itertools import pairwise
from statistics import median

from msgspec import Struct

from jobwatch.model.series import Point
from jobwatch.model.training import Training
from jobwatch.model.training.curves import HeldOut

_NAN_REPORTS = 3
_FEWEST_POINTS = 5
_WINDOWS = 10
_BLOWN_UP = 3
_STEADY = 0.35
_RISEN = 1.5
# A policy's loss starts at about nothing, and any factor is soon exceeded.
_LEAST_RISE = 0.5
_WORSE_VALIDATION = 1.05
_FLAT_WITHIN = 0.03
_FLAT_POINTS = 10
_FLAT_AFTER_SHARE = 0.25
_FLAT_AFTER_STEPS = 1_000


class Trend(StrEnum):
    """The values are in the JSON, and so are a promise."""

    DIVERGED = auto()
    OVERFITTING = auto()
    FLAT = auto()


class Learning(Struct, frozen=True):
    best_validation_loss: float | None = None
    best_step: int | None = None
    best_epoch: float | None = None
    """Of a run that counts no steps."""
    trend: Trend | None = None


def learning_of(training: Training) -> Learning:
    if training.has_a_gap:
        return Learning()
    losses, validations = training.loss.points(), training.validation_loss.points()
    trend = None
    if _is_lost(training) or ((_blew_up(losses) or _gave_it_back(losses)) and _is_steady(losses)):
        trend = Trend.DIVERGED
    elif _overfits(losses, validations):
        trend = Trend.OVERFITTING
    elif _has_had_time(training, losses) and _is_level(losses) and _is_level(validations):
        trend = Trend.FLAT
    if not validations:
        return Learning(trend=trend)
    x, best = _lowest(validations)
    if training.curves.held_out is HeldOut.BEST and len(validations) == 1:  # said in hindsight
        return Learning(best, trend=trend)
    if training.step is not None:
        return Learning(best, best_step=round(x), trend=trend)
    epoch = None if training.epoch is None else round(max(training.epoch - training.x + x, 0), 2)
    return Learning(best, best_epoch=epoch, trend=trend)


def _lowest(points: list[Point]) -> Point:
    return min(points, key=lambda point: point[1])


def _is_lost(training: Training) -> bool:
    lost, gradient = training.watch.lost, training.watch.lost_gradient
    # Hugging Face's Trainer prints a loss of 0 for steps whose loss was NaN.
    streak = lost or (gradient if training.loss.last == 0 else None)
    return streak is not None and streak.reports >= _NAN_REPORTS


def _levels(points: list[Point]) -> list[float]:
    """The median of each tenth of a curve, or of each three points of a short one."""
    size = max(len(points) // _WINDOWS, 3)
    starts = range(len(points) % size, len(points), size)
    return [median(y for _, y in points[at : at + size]) for at in starts]


def _is_steady(losses: list[Point]) -> bool:
    """Otherwise a few easy or hard batches may look like any trend. Noise goes both ways."""
    rises = [(b - a) / max(a, b) for (_, a), (_, b) in pairwise(losses)]
    return median(map(abs, rises)) < _STEADY or min(rises) > -_STEADY / 2


def _blew_up(losses: list[Point]) -> bool:
    """Most of the run lies far above its first report, and it never got far below that."""
    if len(losses) < _FEWEST_POINTS:
        return False
    heights = [y for _, y in losses]
    first = max(heights[: 1 + min(len(heights) // 50, 2)])
    high = max(first * _BLOWN_UP, first + _LEAST_RISE)
    return min(heights) > 0 and median(heights) > high and min(heights[-3:]) > first / 2


def _gave_it_back(losses: list[Point]) -> bool:
    """It has lost half of what it had learnt, for longer than a spike lasts."""
    if len(losses) < 2 * _FEWEST_POINTS or _lowest(losses)[1] <= 0:
        return False
    since = losses[-1][0] - (losses[-1][0] - losses[0][0]) / _WINDOWS
    since = min(since, losses[-_FEWEST_POINTS][0])
    recent = min(y for x, y in losses if x >= since)
    first, best = losses[0][1], min(_levels(losses))
    risen = recent > max(best * _RISEN, best + min(_LEAST_RISE, max(first - best, 0) or 1))
    return risen and recent > (first + best) / 2


def _overfits(losses: list[Point], validations: list[Point]) -> bool:
    """The validation loss has climbed, by more than it wavers, while the loss kept falling."""
    if not validations or not losses:
        return False
    best_x, best = _lowest(validations)
    after = [y for x, y in validations if x > best_x]
    if len(after) < 2 or best <= 0 or after[-1] < after[0]:
        return False
    falls = [earlier - later for earlier, later in pairwise(after) if later < earlier]
    recent = min(after[-max(len(after) // 4, 2) :])
    risen = after[-1] > best * _WORSE_VALIDATION and recent > best * (1 + _FLAT_WITHIN / 2)
    if not risen or recent - best < 2 * median(falls or [0]):
        return False
    reach = max(len(losses) // _WINDOWS, 1)
    then = [y for x, y in losses if x <= best_x][-reach:]
    return bool(then) and median(y for _, y in losses[-reach:]) * _WORSE_VALIDATION < median(then)


def _has_had_time(training: Training, losses: list[Point]) -> bool:
    """The late part of any run is level, so the log must show this one from its start."""
    if len(losses) < _FLAT_POINTS or losses[0][0] > losses[-1][0] / _WINDOWS:
        return False
    if any(attempt.said and not attempt.left for attempt in training.attempts.items):
        return False
    if whole := training.counter.whole():
        return whole[0] >= whole[1] * _FLAT_AFTER_SHARE and whole[0] <= 2 * training.x
    return training.x >= _FLAT_AFTER_STEPS


def _is_level(points: list[Point]) -> bool:
    if not points:
        return True
    levels = [points[0][1], *_levels(points), points[-1][1]]
    if len(points) >= _FLAT_POINTS:  # single reports are noisy
        levels = [median(y for _, y in points[:3]), *levels[1:-1]]
    return min(levels) > max(levels) * (1 - _FLAT_WITHIN) > 0
