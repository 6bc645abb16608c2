"""Turns a line into its figures, at the cost of one split and one look-up."""

import math
from typing import Any, NamedTuple

from jobwatch.model import caps
from jobwatch.model.training import Trained
from jobwatch.parsers.formats.training.figures.fields import CONSTANTS, NUMBER
from jobwatch.parsers.formats.training.figures.layout import Layout, layout_of

_LONGEST_LINE = 4_000
_MOST_NUMBERS = 300
# A larger `step`, `epoch` or `time` is a date in seconds, or an id.
_LARGEST_COUNT = 1e9


class Reading(NamedTuple):
    layout: Layout
    trained: Trained
    metrics: dict[str, float]


def read(text: str) -> Reading | None:
    """None for prose, code, a dump of settings, or a quantizer's loss."""
    if len(text) > _LONGEST_LINE:
        return None
    parts = NUMBER.split(text)
    layout = layout_of(tuple(parts[::2])) if len(parts) // 2 <= _MOST_NUMBERS else None
    if layout is None:
        return None
    slots: list[Any]
    try:
        slots = [*CONSTANTS, *map(float, parts[1::2])]
    except ValueError:
        slots = [*CONSTANTS, *(float(n.replace(",", "")) for n in parts[1::2])]
    for slot, factor in layout.factors:
        slots[slot] *= factor

    trained = Trained(
        loss=slots[layout.loss],
        validation_loss=slots[layout.validation_loss],
        grad_norm=slots[layout.grad_norm],
    )
    if layout.step:
        trained.step, trained.within_epoch = _count(slots[layout.step]), layout.within_epoch
        if layout.total_steps and trained.step is not None:
            trained.total_steps = _count(slots[layout.total_steps])
    if layout.epoch and 0 <= slots[layout.epoch] < _LARGEST_COUNT:
        trained.epoch = slots[layout.epoch]
        trained.epochs_from_zero = layout.lightning
        if layout.total_epochs:
            trained.total_epochs = _count(slots[layout.total_epochs] + layout.lightning)
    if layout.rank:
        trained.rank = _count(slots[layout.rank])
    elapsed, each, per_second = layout.timing
    if elapsed:
        trained.elapsed = _seconds(sum(slots[slot] * factor for slot, factor in elapsed))
    if each:
        trained.seconds_each = _seconds(slots[each.slot] * each.factor)
    elif per_second and slots[per_second]:
        trained.seconds_each = _seconds(1 / slots[per_second])
    quote_if_not_finite(trained, text)
    metrics = {name: slots[slot] for name, slot in layout.metrics.items()}
    if metrics.get("time", 0) > _LARGEST_COUNT:
        del metrics["time"]
    return Reading(layout, trained, metrics)


def quote_if_not_finite(trained: Trained, text: str) -> None:
    finite = math.isfinite(trained.loss or 0) and math.isfinite(trained.grad_norm or 0)
    trained.text = None if finite else text.strip()[: caps.TEXT]


def _count(value: float) -> int | None:
    return int(value) if 0 <= value < _LARGEST_COUNT and value.is_integer() else None


def _seconds(value: float) -> float | None:
    return value if 0 <= value < _LARGEST_COUNT else None
