"""The figures that show how a run without a loss is doing: a reward, or a model's score."""

from typing import NamedTuple

from jobwatch.model.measures import measure_of, split_of
from jobwatch.model.metrics import Metrics
from jobwatch.model.series import Series

_LEAST_POINTS = 3


class LeadFigure(NamedTuple):
    name: str
    curve: Series


def lead_figures(metrics: Metrics) -> tuple[LeadFigure | None, LeadFigure | None]:
    """The most telling measure that has the run's steps: in training, and on held-out data."""
    ranked: list[tuple[int, bool, LeadFigure]] = []
    for name, metric in metrics.items.items():
        measure = measure_of(name.replace("_rew_", "_reward_").replace("EpRet", " return"))
        curve = metric.curve
        if measure and not measure.is_loss and curve and curve.count >= _LEAST_POINTS:
            held_out = split_of(name) in ("validation", "test")
            ranked.append((measure.precedence, held_out, LeadFigure(name, curve)))
    best = min((precedence for precedence, _, _ in ranked), default=None)
    firsts = {held_out: each for rank, held_out, each in reversed(ranked) if rank == best}
    return firsts.get(False), firsts.get(True)
