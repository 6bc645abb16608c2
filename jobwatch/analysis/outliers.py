"""Finds layers whose quantization error stands far out from their neighbours'.

Errors differ by orders of magnitude between kinds of module, and a healthy model's climb with
depth, sometimes in steps. So a module is compared only with its own kind, and must stand above
the layers on both sides of it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median_high

from jobwatch.model.place import Place
from jobwatch.model.quantization import LayerId, Run

FAR_OUT = 5
"""How many times its neighbours' error an outlier's exceeds."""
_NEIGHBOURS = 3
"""How many are looked at on each side, and how many a judgement needs in all."""


@dataclass(frozen=True)
class Outlier:
    layer: LayerId
    module: str | None
    """None when the error is the layer's own."""
    error: float
    usual: float
    """Above zero. For an error that is no number and has no neighbours, it is none either."""
    place: Place


_Reading = tuple[LayerId, float, Place]


def outliers(run: Run) -> list[Outlier]:
    """In the order of the layers. A layer is listed once for each module that stands out."""
    kinds: dict[tuple[str, str | None], list[_Reading]] = defaultdict(list)
    for layer_id, layer in sorted(run.layers.items()):
        if layer.own.error is not None:
            kinds[layer_id.tower, None].append((layer_id, layer.own.error, layer.place))
        for name, tensor in layer.tensors.items():
            if tensor.figures.error is not None:
                kinds[layer_id.tower, name].append((layer_id, tensor.figures.error, tensor.place))
    found = [each for (_, name), readings in kinds.items() for each in _among(readings, name)]
    return sorted(found, key=lambda outlier: outlier.layer)


def _among(readings: list[_Reading], module: str | None) -> Iterator[Outlier]:
    errors = [error for _, error, _ in readings if math.isfinite(error)]
    lowest, at = min(errors, default=0), 0
    for layer, error, place in readings:
        broken = not math.isfinite(error)
        start = at
        at += not broken
        if not broken and error <= FAR_OUT * lowest:
            continue
        before, after = errors[max(start - _NEIGHBOURS, 0) : start], errors[at : at + _NEIGHBOURS]
        usual = _usual(before, after)
        if broken or (len(before) + len(after) >= _NEIGHBOURS and error > FAR_OUT * usual):
            yield Outlier(layer, module, error, usual, place)


def _usual(before: list[float], after: list[float]) -> float:
    """NaN if they give no scale, as errors that were rounded to zero do not."""
    if before and after:
        usual = max(median_high(before), median_high(after))
    else:  # errors are steepest at a model's two ends
        usual = max(before or after, default=0)
    return usual if usual > 0 else math.nan
