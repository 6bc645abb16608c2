"""Quantization runs, layer by layer."""

from copy import copy
from typing import Self, final

from msgspec import Struct, field
from msgspec.structs import replace

from jobwatch.model import caps
from jobwatch.model.amounts import plausible
from jobwatch.model.place import Place
from jobwatch.model.section import Capped, Event, Section, clone
from jobwatch.model.tensors import Figures, Layer, LayerId, Tensor
from jobwatch.units import counted

__all__ = [
    "UNKNOWN_TOOL",
    "WITHDRAWN",
    "Figures",
    "Layer",
    "LayerId",
    "LayerQuantized",
    "Quantizations",
    "Run",
    "RunContinued",
    "RunDescribed",
    "RunFacts",
    "Tensor",
    "TensorQuantized",
]

UNKNOWN_TOOL = "script"
WITHDRAWN = 0
"""As a total of layers: the one given before has proved wrong."""
# By phase: what a run is called, and the model that it makes.
_NAMES = {
    "pruning": ("Pruning", "pruned"),
    "compressing": ("Compression", "compressed"),
    "processing": ("Layers", "after"),
}


class RunFacts(Struct):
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


def _fit_to_keep(fact: str, value: str | float | None) -> str | float | None:
    if isinstance(value, str):
        return value[: caps.NAME]
    if fact == "layers_total" and not 0 < (value or 0) <= caps.LAYERS:
        return None
    return plausible(value)


@final
class RunDescribed(Event, frozen=True):
    """News of the tool's current run. `fresh` begins another one; a new phase, another pass."""

    tool: str
    facts: RunFacts = field(default_factory=RunFacts)
    fresh: bool = False
    finished: bool = False
    helpers: tuple[str, ...] = ()
    """Tools that this one drives: until it finishes, their news is of its run."""
    place: Place | None = None
    """Here and below: where the log said it, if that is an earlier line."""


@final
class RunContinued(Event, frozen=True):
    """The tool's run only seemed to be over; or `with_earlier`, only seemed to be a new one."""

    tool: str
    with_earlier: bool = False


class TensorQuantized(Event, frozen=True):
    """News of a tensor or module. `name` is relative to its layer, if it is in one."""

    tool: str
    layer: LayerId | None
    name: str
    figures: Figures = field(default_factory=Figures)
    done: bool = True
    group: bool = False
    """It is several modules that were measured together, and no tensor of its own."""
    place: Place | None = None
    path: str | None = None
    """Here and below: the layer's name in the model."""


class LayerQuantized(Event, frozen=True):
    """News of a layer as a whole."""

    tool: str
    layer: LayerId
    figures: Figures = field(default_factory=Figures)
    done: bool = True
    tensor_count: int | None = None
    place: Place | None = None
    path: str | None = None


_News = RunDescribed | TensorQuantized | LayerQuantized


class Run(Struct, eq=False, weakref=True):
    """Hashed by identity: a View's runs never change, so what is worked out of one can be kept."""

    tool: str
    began: Place
    place: Place
    facts: RunFacts = field(default_factory=RunFacts)
    layers: dict[LayerId, Layer] = field(default_factory=dict)
    unnumbered: Layer | None = None
    """Embeddings, the head and the like."""
    current: Layer | None = None
    in_hand: Tensor | None = None
    """The newest tensor of the current layer; at work unless it is done."""
    finished: bool = False
    helpers: tuple[str, ...] = ()

    @property
    def layers_done(self) -> int:
        return sum(layer.done for layer in self.layers.values())

    @property
    def title(self) -> str:
        return self._names[0]

    @property
    def product(self) -> str:
        return self.facts.scheme or self._names[1]

    @property
    def _names(self) -> tuple[str, str]:
        return _NAMES.get((self.facts.phase or "").partition(",")[0], ("Quantization", "quantized"))

    def describe(self, event: RunDescribed) -> None:
        facts, news = self.facts, event.facts
        if facts.phase and news.phase not in (None, facts.phase) and not self.finished:
            self._leave_layer()
            for layer in self.layers.values():
                layer.done = False
        for name in RunFacts.__struct_fields__:
            if (value := _fit_to_keep(name, getattr(news, name))) is not None:
                setattr(facts, name, value)
        if news.layers_total == WITHDRAWN:
            facts.layers_total = None
        self.helpers = event.helpers or self.helpers
        if event.finished and not self.finished:
            self._finish()

    def enter(self, layer_id: LayerId | None, place: Place) -> Layer | None:
        """Make a layer the current one. The one that is left behind counts as done."""
        layer = self.current
        if layer is None or layer.id != layer_id:
            layer = self._layer(layer_id, place)
            if layer is None:
                return None
            self._leave_layer()
            self.current, layer.done = layer, False
        layer.place = place
        return layer

    def take_in_hand(self, tensor: Tensor | None) -> None:
        if self.in_hand:
            self.in_hand.done = True
        self.in_hand = tensor

    def _layer(self, layer_id: LayerId | None, place: Place) -> Layer | None:
        if layer_id is None:
            self.unnumbered = self.unnumbered or Layer(None, place)
            return self.unnumbered
        has_room = 0 <= layer_id.number < caps.LAYERS and len(self.layers) < caps.LAYERS
        if has_room and layer_id not in self.layers:
            self.layers[layer_id] = Layer(layer_id, place)
        return self.layers.get(layer_id)

    def _leave_layer(self) -> None:
        self.take_in_hand(None)
        if self.current:
            self.current.done = True
        self.current = None

    def _finish(self) -> None:
        self.finished = True
        self._leave_layer()
        facts = self.facts
        for layer in self.layers.values():
            layer.done = True
        if facts.layers_total is None and self.layers:
            # By the highest index, not the count: the log's beginning may have been cut off.
            heights = {tower: number + 1 for tower, number in sorted(self.layers)}
            facts.layers_total = sum(heights.values())
        if facts.seconds is None and self.began.time is not None and self.place.time is not None:
            facts.seconds = round(max(self.place.time - self.began.time, 0), 3)


class Quantizations(Section):
    handles = (RunDescribed, RunContinued, TensorQuantized, LayerQuantized)

    runs: Capped[int, Run] = field(
        default_factory=lambda: Capped(caps.QUANTIZATIONS, "quantization runs")
    )
    layers_left_out: int = 0
    tensors_left_out: int = 0
    """Both count lines."""
    script_is_chatter: bool = False
    """What was taken for a script's run proved to be the lesser lines of a known tool."""

    def apply(self, event: _News | RunContinued, place: Place) -> None:
        if event.tool == UNKNOWN_TOOL:
            if isinstance(event, RunDescribed) and event.fresh:
                self.script_is_chatter = self._overlaps_a_tool(event.place or place)
            if self.script_is_chatter:
                return
        if type(event) is RunContinued:
            self._continue(event)
            return
        place = event.place or place
        run = self.runs.newest()
        goes_on = run and run.tool == event.tool and not (run.finished or run.helpers)
        if not run or not goes_on or type(event) is RunDescribed:
            run = self._run_for(event) or self.runs.put(place.offset, Run(event.tool, place, place))
            self._drop_chatter_of(run)
        if place.offset >= run.place.offset:
            run.place = place
        if type(event) is RunDescribed:
            run.describe(event)
            return
        if (layer := run.enter(event.layer, place)) is None:
            self.layers_left_out += 1
            return
        layer.path = event.path or layer.path
        if not isinstance(event, TensorQuantized):
            layer.own.learn(event.figures)
            layer.stated_count = event.tensor_count or layer.stated_count
            layer.done = event.done
            if event.done:
                run.take_in_hand(None)
        elif tensor := layer.note(event.name[: caps.NAME], event.figures, place, 1 - event.group):
            run.take_in_hand(tensor)
            tensor.done = event.done
        else:
            self.tensors_left_out += 1

    def copy(self) -> Self:
        """Only a tool's newest run is ever changed, so its earlier ones are shared."""
        runs, tools = copy(self.runs), set()
        for key, run in reversed(self.runs.items()):
            if run.tool not in tools:
                tools.add(run.tool)
                runs[key] = clone(run)
        return replace(self, runs=runs)

    def caps_hit(self) -> list[str]:
        limits = (
            (f"{caps.LAYERS:,} layers of a run", self.layers_left_out),
            (f"{caps.TENSORS_PER_LAYER:,} kinds of tensor in a layer", self.tensors_left_out),
        )
        return super().caps_hit() + [
            f"Only {what} are kept; {counted(lines, 'line')} named others"
            for what, lines in limits
            if lines
        ]

    def _overlaps_a_tool(self, began: Place) -> bool:
        run = self.runs.newest()
        if run is None or run.finished or UNKNOWN_TOOL in (run.tool, *run.helpers):
            return False
        return run.place.offset > began.offset

    def _drop_chatter_of(self, run: Run) -> None:
        """A known tool that goes on after a script seemed to begin wrote that script's lines."""
        if next(reversed(self.runs.values())).tool == UNKNOWN_TOOL != run.tool and not run.finished:
            self.runs.popitem()
            self.script_is_chatter = True

    def _continue(self, event: RunContinued) -> None:
        keys = [key for key, run in self.runs.items() if run.tool == event.tool]
        if not keys:
            return
        run = self.runs[keys.pop()]
        if run.finished:  # both were taken from where it seemed to end
            run.finished, run.facts.layers_total, run.facts.seconds = False, None, None
        while event.with_earlier and keys and not self.runs[keys[-1]].finished:
            earlier = clone(self.runs.pop(keys.pop()))
            run.began, run.layers = earlier.began, earlier.layers | run.layers
            for layer in run.layers.values():
                layer.done |= layer is not run.current

    def _run_for(self, event: _News) -> Run | None:
        """The run that this is news of, or None if it begins another."""
        described = event if type(event) is RunDescribed else None
        for run in reversed(self.runs.values()):
            if event.tool in run.helpers and not (described and described.helpers):
                closing = described and not described.fresh
                return run if closing or not run.finished else None
            if run.tool == event.tool:
                if type(event) is RunDescribed:
                    return None if event.fresh else run
                return None if run.finished and event.layer else run
        return None
