"""The JSON of `jobwatch summary --json`. Its keys are a promise: add, never change."""

import json
import math
from typing import Any

from msgspec.structs import asdict

from jobwatch.analysis.learning import learning_of
from jobwatch.analysis.results import results_of
from jobwatch.model.place import Place
from jobwatch.model.quantization import Run
from jobwatch.model.view import View
from jobwatch.report.series import series_of, when
from jobwatch.verdict.status import Status

SCHEMA = 1
_CAUSE_KEYS = ("kind", "text", "rank", "node", "advice")
_LAYER_FIGURES = ("bytes_before", "bytes_after", "bits", "error", "seconds")
_GPU_FIGURES = (
    *("index", "name", "util_percent", "memory_used_mib", "memory_total_mib"),
    *("temperature_c", "power_w"),
)
_RESULT_KEYS = ("name", "dataset", "value", "error", "percent", "model", "variant")

Document = dict[str, Any]


def as_json(view: View, status: Status, *, series: bool = False) -> str:
    curves = {"series": {} if view.provisional else series_of(view.job)} if series else {}
    return json.dumps(document(view, status) | curves, allow_nan=False)


def document(view: View, status: Status) -> Document:
    job, cause, training = view.job, status.cause, view.job.training
    history = status.history

    because = status.verdict.because
    lines = {view.line_of(ground.place) for ground in because.grounds}

    def item(thing: object, *keys: str, place: Place | None, **more: object) -> Document:
        line = view.line_of(place)
        values = {key: getattr(thing, key) for key in keys}
        return values | more | {"line": line, "offset": place and place.offset}

    def quantization(run: Run) -> Document:
        layers = [
            item(layer_id, "tower", place=layer.place, index=layer_id.number)
            | {"tensors": layer.tensor_count}
            | {name: layer.figure(name) for name in _LAYER_FIGURES}
            for layer_id, layer in sorted(run.layers.items())
        ]
        keys = ("model", "scheme", "bits_per_weight", "bytes_after", "seconds", "layers_total")
        return item(run.facts, *keys, place=run.place, tool=run.tool, layers=layers)

    run_numbers = {id(run): number for number, run in enumerate(job.quantizations.runs.values())}
    whole: Document = strict(
        {
            "schema": SCHEMA,
            "source": view.name,
            "bytes": view.read,
            "quiet_seconds": _tenths(status.quiet_seconds),
            "seconds_left": _tenths(status.seconds_left),
            "elapsed_seconds": _tenths(status.elapsed),
            "outcome": status.outcome,
            "state": status.state,
            "provisional": view.provisional,
            "because": {"rule": because.rule, "lines": sorted(filter(None, lines))},
            "cause": cause and item(cause, *_CAUSE_KEYS, place=cause.place, where=cause.frame),
            "suspects": [
                item(blamed, "evidence", place=blamed.place, rank=rank, node=node)
                for blamed in filter(None, [status.suspects])
                for rank, node in blamed.nodes.items()
            ],
            "stages": [
                item(stage, "name", "state", "seconds", place=stage.place)
                for stage in status.stages
            ],
            "bars": [
                item(bar.frame, "label", "total", "unit", place=bar.place, done=bar.done)
                for bar in job.bars.items.values()
            ],
            "downloads": [
                item(each, "name", "tool", "state", "done_bytes", "total_bytes", place=each.place)
                for each in job.downloads.items.values()
            ],
            "quantizations": [quantization(run) for run in job.quantizations.runs.values()],
            "gpus": [
                item(gpu.sample, *_GPU_FIGURES, place=gpu.place, node=gpu.node)
                for gpu in job.gpus.items.values()
            ],
            "training": (training.place or training.plan.steps)
            and {
                "step": training.step,
                "total_steps": (
                    training.plan.steps if training.step is None else training.total_steps
                ),
                "loss": training.loss.last if training.loss.count else training.policy_loss,
                **asdict(learning_of(training)),
                "steps_lost": history.steps_lost,
                "seconds_lost": _tenths(history.seconds_lost),
            },
            "checkpoint": (saved := history.checkpoint)
            and item(saved, "name", "step", place=saved.place),
            "events": [
                item(each, "kind", "text", place=each.place, **when(each, training))
                for each in history.events
            ],
            "metrics": {
                name: {
                    "last": metric.series.last,
                    "min": metric.series.low,
                    "max": metric.series.high,
                    "count": metric.series.count,
                }
                for name, metric in job.metrics.items.items()
            },
            "results": [
                item(each.said, *_RESULT_KEYS, place=each.place)
                | {
                    "baseline": each.baseline,
                    "higher_is_better": each.higher_is_better,
                    "quantization": run_numbers.get(id(each.run)),
                }
                for each in results_of(job, succeeded=status.outcome == "succeeded")
            ],
            "settings": job.settings.texts(),
            "alerts": [
                item(alert, "level", "text", "count", place=alert.place) for alert in status.alerts
            ],
        }
    )
    return whole


def _tenths(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 1)


def strict(value: Any) -> Any:
    """JSON has no NaN and no infinity, so they become strings."""
    if isinstance(value, dict):
        return {key: strict(each) for key, each in value.items()}
    if isinstance(value, list):
        return [strict(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
