"""Turns a line into its figures, at the cost of one split and one look-up."""

import math
from typing import Any, NamedTuple

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.training import Trained
from jobwatch.parsers.formats.training.figures.layout import Layout
from jobwatch.parsers.formats.training.figures.survey import layout_of
from jobwatch.parsers.formats.training.figures.template import CONSTANTS, NUMBER

_DUMP = re.compile(r"\((?:(?<=Namespace.)|(?<=Config.)|(?<=Arguments.))")
_LONGEST_LINE = 4_000
_MOST_NUMBERS = 300
_MOST_UNSET = 24
# A larger `step`, `epoch` or `time` is a date in seconds, or an id.
_LARGEST_COUNT = 1e9


class Reading(NamedTuple):
    layout: Layout
    trained: Trained
    metrics: dict[str, float]
    unnamed_count: tuple[int, int | None] | None = None
    """A whole number, and its total, that is the step if it rises from line to line."""


def read(text: str) -> Reading | None:
    """None for prose, code, a dump of settings, or a quantizer's loss."""
    if len(text) > _LONGEST_LINE or _is_a_dump(text):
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

    step = _count(slots[layout.step]) if layout.step else None
    epoch = total_epochs = elapsed = seconds_each = None
    if layout.epoch and 0 <= slots[layout.epoch] < _LARGEST_COUNT:
        epoch = slots[layout.epoch]
        if layout.total_epochs:
            total_epochs = _count(slots[layout.total_epochs])
    clock, each, per_second = layout.timing
    if clock:
        elapsed = _seconds(sum(slots[slot] * factor for slot, factor in clock))
    if each:
        seconds_each = _seconds(slots[each.slot] * each.factor)
    elif per_second and slots[per_second]:
        seconds_each = _seconds(1 / slots[per_second])
    trained = Trained(
        step,
        _count(slots[layout.total_steps]) if layout.total_steps and step is not None else None,
        epoch,
        total_epochs,
        slots[layout.loss],
        slots[layout.validation_loss],
        slots[layout.grad_norm],
        rank=_count(slots[layout.rank]) if layout.rank else None,
        elapsed=elapsed,
        seconds_each=seconds_each,
        within_epoch=bool(layout.step) and layout.within_epoch,
        counted=layout.counted,
        learns=layout.learns,
        held_out=layout.held_out,
    )
    metrics = {name: slots[slot] for name, slot in layout.metrics.items()}
    if metrics.get("time", 0) > _LARGEST_COUNT:
        del metrics["time"]
    unnamed = None
    if layout.unnamed_count and (count := _count(slots[layout.unnamed_count])) is not None:
        unnamed = count, _count(slots[layout.unnamed_total]) if layout.unnamed_total else None
    return Reading(layout, quoted_if_not_finite(trained, text), metrics, unnamed)


def _is_a_dump(text: str) -> bool:
    """Ranks that write at once cut each other's dumps, so a piece may lack its opening."""
    if "=None, " in text and text.count("=None, ") + text.count("=False, ") > _MOST_UNSET:
        return True
    return "(" in text and bool(_DUMP.search(text))


def quoted_if_not_finite(trained: Trained, text: str) -> Trained:
    finite = math.isfinite(trained.loss or 0) and math.isfinite(trained.grad_norm or 0)
    return trained if finite else replace(trained, text=text.strip()[: caps.TEXT])


def _count(value: float) -> int | None:
    return int(value) if 0 <= value < _LARGEST_COUNT and value.is_integer() else None


def _seconds(value: float) -> float | None:
    return value if 0 <= value < _LARGEST_COUNT else None
