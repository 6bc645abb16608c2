"""Quantization runs, layer by layer."""

from dataclasses import dataclass, field, fields
from typing import NamedTuple

from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.section import Capped, Event, Section


class LayerId(NamedTuple):
    tower: str
    """`text`, `vision`, `audio`, `encoder` or `decoder`."""
    number: int


@dataclass(slots=True)
class RunFacts:
    """What is known of a whole run. None is unknown."""

    model: str | None = None
    scheme: str | None = None
    layers_total: int | None = None
    bits_per_weight: float | None = None
    bytes_before: float | None = None
    bytes_after: float | None = None
    peak_ram_bytes: float | None = None
    seconds: float | None = None
    phase: str | None = None
    """For a tool that passes over the layers more than once: `measuring`, `quantizing`."""


@dataclass(slots=True)
class Figures:
    """What is known of one tensor or layer. None is unknown."""

    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    bytes_before: float | None = None
    bytes_after: float | None = None
    bits: float | None = None
    error: float | None = None
    seconds: float | None = None


@dataclass(slots=True)
class RunDescribed(Event):
    """News of the tool's current run. `fresh` begins another one."""

    tool: str
    facts: RunFacts = field(default_factory=RunFacts)
    fresh: bool = False
    finished: bool = False


@dataclass(slots=True)
class TensorQuantized(Event):
    """News of a tensor or module. `name` is relative to its layer, if it is in one."""

    tool: str
    layer: LayerId | None
    name: str
    figures: Figures = field(default_factory=Figures)
    done: bool = True


@dataclass(slots=True)
class LayerQuantized(Event):
    """News of a layer as a whole."""

    tool: str
    layer: LayerId
    figures: Figures = field(default_factory=Figures)
    done: bool = True


@dataclass
class Tensor:
    name: str
    figures: Figures
    done: bool
    place: Place


@dataclass
class Layer:
    id: LayerId | None
    place: Place
    own: Figures = field(default_factory=Figures)
    tensors: dict[str, Tensor] = field(default_factory=dict)
    done: bool = False

    @property
    def tensor_count(self) -> int:
        return len(self.tensors)

    def figure(self, name: str) -> float | None:
        """The layer's own figure; else its tensors' worst error, mean bits, or sum."""
        own: float | None = getattr(self.own, name)
        values: list[float] = [
            value
            for tensor in self.tensors.values()
            if (value := getattr(tensor.figures, name)) is not None
        ]
        if own is not None or not values:
            return own
        if name == "error":
            return max(values)
        return sum(values) / len(values) if name == "bits" else sum(values)


@dataclass
class Run:
    tool: str
    began: Place
    place: Place
    facts: RunFacts = field(default_factory=RunFacts)
    layers: dict[LayerId, Layer] = field(default_factory=dict)
    unnumbered: Layer | None = None
    """Embeddings, the head and the like."""
    current: Layer | None = None
    in_hand: Tensor | None = None
    finished: bool = False


@dataclass
class Quantizations(Section):
    handles = (RunDescribed, TensorQuantized, LayerQuantized)

    runs: Capped[int, Run] = field(
        default_factory=lambda: Capped(caps.QUANTIZATIONS, "quantization runs")
    )

    def apply(self, event: RunDescribed | TensorQuantized | LayerQuantized, place: Place) -> None:
        run = self.runs.newest()
        if not run or run.tool != event.tool or (isinstance(event, RunDescribed) and event.fresh):
            run = self.runs.put(place.offset, Run(event.tool, place, place))
        run.place = place
        if isinstance(event, RunDescribed):
            _update(run.facts, event.facts)
            if event.finished:
                run.finished = True
                if run.current:
                    run.current.done = True
            return
        layer = _enter(run, event.layer, place)
        if layer is None:
            return
        if isinstance(event, LayerQuantized):
            _update(layer.own, event.figures)
            layer.done = event.done
        elif tensor := layer.tensors.get(event.name):
            _update(tensor.figures, event.figures)
            tensor.done, tensor.place, run.in_hand = event.done, place, tensor
        elif len(layer.tensors) < caps.TENSORS_PER_LAYER:
            run.in_hand = Tensor(event.name, event.figures, event.done, place)
            layer.tensors[event.name] = run.in_hand


def _enter(run: Run, layer_id: LayerId | None, place: Place) -> Layer | None:
    """Make a layer the current one. The one that is left behind counts as done."""
    if layer_id is None:
        layer = run.unnumbered = run.unnumbered or Layer(None, place)
    elif layer_id in run.layers:
        layer = run.layers[layer_id]
    elif layer_id.number < caps.LAYERS and len(run.layers) < caps.LAYERS:
        layer = run.layers[layer_id] = Layer(layer_id, place)
    else:
        return None
    if run.current is not layer:
        if run.current:
            run.current.done = True
        run.current, run.in_hand, layer.done = layer, None, False
    layer.place = place
    return layer


def _update(known: RunFacts | Figures, news: RunFacts | Figures) -> None:
    for each in fields(news):
        if (value := getattr(news, each.name)) is not None:
            setattr(known, each.name, value)
