"""One pass of a script over a model's layers, and the events that its statements amount to."""

from collections.abc import Iterator

from msgspec import Struct, field

from jobwatch.model import caps
from jobwatch.model.alerts import Warned
from jobwatch.model.bars import Progress
from jobwatch.model.place import Place
from jobwatch.model.quantization import (
    WITHDRAWN,
    Figures,
    LayerId,
    LayerQuantized,
    RunDescribed,
    RunFacts,
    TensorQuantized,
)
from jobwatch.model.section import Event
from jobwatch.parsers.formats.quantizers.any_script.known_scripts import UNKNOWN, Script
from jobwatch.parsers.formats.quantizers.any_script.numbering import Numbering
from jobwatch.parsers.formats.quantizers.any_script.statement import Mention, Statement
from jobwatch.parsers.formats.quantizers.any_script.stopwatch import Stopwatch

_MOST_SHAPES = 64


class Cursor(Struct):
    """Where one writer is."""

    layer: LayerId
    since: float | None
    modules: list[str] = field(default_factory=list)
    """Those that it last named."""
    known: Figures = field(default_factory=Figures)
    """What has been said of them."""
    unowned: tuple[Figures, Place] | None = None
    """Figures that are not theirs: the next module's, printed above its name, or the layer's."""


class Walk(Struct):
    script: Script = UNKNOWN
    numbering: Numbering = field(default_factory=Numbering)
    cursors: dict[str, Cursor] = field(default_factory=dict)
    shapes: set[str] = field(default_factory=set)
    """Of the lines that named a layer."""
    furthest: int = -1
    layers_begun: int = 0
    logged_seconds: float = 0
    _mentions: list[int] = field(default_factory=list)
    """How many lines each layer has had: the fewest of those done, and the furthest one's."""
    _labels: dict[str, int] = field(default_factory=dict)
    """Of the lines that named none: in which layer each first came."""
    _first_modules: set[str] = field(default_factory=set)
    _names_both: bool = False
    """Its lines name a layer and a module together."""
    _stopwatch: Stopwatch = field(default_factory=Stopwatch)

    def steps_to(self, mention: Mention, writer: str) -> int | None:
        """How many layers on from the writer's last this one is."""
        cursor = self.cursors.get(writer)
        if cursor is None or cursor.layer.tower != mention.tower:
            return None
        return self.numbering.index(mention) - cursor.layer.number

    @property
    def may_be_through(self) -> bool:
        """The layer in hand can be the last, and has had as many lines as another had."""
        total = self.numbering.total
        is_last = self.furthest + 1 >= total if total else self.furthest > 0
        return is_last and self._mentions[-1] >= self._mentions[0]

    @property
    def modules_in_first_layer(self) -> int:
        return len(self._first_modules)

    def is_routine(self, label: str) -> bool:
        """Whether such a line comes round with the layers, as one in the first layer will."""
        if len(self._labels) < _MOST_SHAPES:
            self._labels.setdefault(label, self.furthest)
        return self.furthest == 0 or self._labels.get(label, self.furthest) < self.furthest

    def adds_to_first_layer(self, said: Statement) -> bool:
        """Layers may be worked on side by side, or one kind of module at a time."""
        return self._names_both and not self._first_modules.issuperset(said.modules)

    def is_within_a_module(self, said: Statement, writer: str) -> bool:
        """GPTQ goes through a matrix in blocks of columns, which a fork may count aloud."""
        cursor, mention = self.cursors.get(writer), said.layer
        if not (mention and cursor and cursor.modules and self._names_both) or cursor.known:
            return False
        of_the_layer = said.modules or said.done or said.work or mention.shape in self.shapes
        return mention.style.lower().startswith("block") and not of_the_layer

    def take(self, said: Statement, place: Place) -> Iterator[Event]:
        writer = place.origin.label
        if said.layer:
            yield from self._mention(said, said.layer, place)
        cursor = self.cursors.get(writer)
        if cursor is None:
            return
        figures = said.numbers.figures
        if said.iterating:
            figures.seconds = None  # that of one round
        elif said.layer and not said.modules and figures.seconds is not None:
            figures.seconds, earlier = self._stopwatch.read(cursor.layer.number, figures.seconds)
            for number, seconds in earlier.items():
                layer = LayerId(cursor.layer.tower, number)
                yield LayerQuantized(self.script.tool, layer, Figures(seconds=seconds))
        self.logged_seconds += figures.seconds or 0
        if not cursor.layer.number and len(self._first_modules) < _MOST_SHAPES:
            self._first_modules.update(said.modules)
            self._names_both |= bool(said.layer and said.modules)
        if said.each:
            for name, own in said.each.items():
                yield TensorQuantized(self.script.tool, cursor.layer, name, own, place=place)
            yield from self._of_layer(said, cursor, place)
        elif said.modules:
            yield from self._of_modules(said, cursor, place)
        elif said.layer or (said.iterating and not cursor.modules):
            yield from self._of_layer(said, cursor, place)
        elif figures:
            yield from self._of_whatever_is_in_hand(said, cursor, place)
        if label := said.numbers.not_a_number:
            yield Warned(f"The {label} is nan in layer {cursor.layer.number}")

    def flush(self) -> Iterator[Event]:
        for cursor in self.cursors.values():
            yield from self._give_to_layer(cursor)

    def _mention(self, said: Statement, mention: Mention, place: Place) -> Iterator[Event]:
        numbering, writer, tool = self.numbering, place.origin.label, self.script.tool
        layer, total = LayerId(mention.tower, numbering.index(mention)), numbering.layers_total
        numbering.learn(mention)
        if len(self.shapes) < _MOST_SHAPES:
            self.shapes.add(mention.shape)
        if numbering.layers_total != total or (total and not self.cursors):
            yield RunDescribed(tool, RunFacts(layers_total=numbering.layers_total or WITHDRAWN))
        cursor = self.cursors.get(writer)
        if cursor is None or cursor.layer != layer:
            yield from self._give_to_layer(cursor) if cursor else ()
            if cursor or len(self.cursors) < caps.RANKS:
                self.cursors[writer] = Cursor(layer, place.time)
            yield LayerQuantized(tool, layer, done=False, place=place, path=mention.path)
        if self.furthest < layer.number < caps.LAYERS:
            self.furthest, self.layers_begun = layer.number, self.layers_begun + 1
            self._mentions = [*sorted(self._mentions)[:1], 0]
        if self._mentions:
            self._mentions[-1] += 1
        if mention.counter and mention.counter == numbering.modules:
            yield Progress(tool, *numbering.modules, "tensor", said.numbers.so_far)
        elif numbering.total and (mention.total or mention.counter):
            yield Progress(tool, layer.number + 1, numbering.total, "layer", said.numbers.so_far)

    def _of_modules(self, said: Statement, cursor: Cursor, place: Place) -> Iterator[Event]:
        names = [_as_first_named(name, cursor.modules) for name in said.modules]
        # Several share their figures in a way that the line does not tell.
        figures = said.numbers.figures if len(names) == 1 else Figures()
        if names != cursor.modules:
            cursor.known = Figures()
        if figures and cursor.unowned:
            above, _ = cursor.unowned
            above.learn(figures)
            figures = above
        if figures or cursor.modules:
            cursor.unowned = None
        cursor.modules = names
        cursor.known.learn(figures)
        for name in names:
            yield self._module(cursor, name, figures, place, said)

    def _of_layer(self, said: Statement, cursor: Cursor, place: Place) -> Iterator[Event]:
        figures = said.numbers.figures
        done = said.done or (figures.seconds is not None and not said.iterating)
        untimed = figures.error is not None and not self.logged_seconds
        if untimed and cursor.since is not None and place.time is not None:
            figures.seconds = max(place.time - cursor.since, 0) or None
        if figures or done:
            yield from self._give_to_layer(cursor)
            cursor.modules = []
            yield LayerQuantized(self.script.tool, cursor.layer, figures, done, place=place)

    def _of_whatever_is_in_hand(
        self, said: Statement, cursor: Cursor, place: Place
    ) -> Iterator[Event]:
        figures = said.numbers.figures
        adds = said.iterating or not cursor.known.overlaps(figures)
        if len(cursor.modules) == 1 and adds:
            cursor.known.learn(figures)
            yield self._module(cursor, cursor.modules[0], figures, place, said)
        elif (said.of_the_layer and (figures.error is not None or not cursor.unowned)) or (
            said.done and len(cursor.modules) == 1 and not cursor.unowned
        ):
            yield from self._of_layer(said, cursor, place)
        elif cursor.unowned:
            cursor.unowned[0].learn(figures)
        else:
            cursor.unowned = figures, place

    def _give_to_layer(self, cursor: Cursor) -> Iterator[Event]:
        if cursor.unowned and not cursor.modules:
            figures, place = cursor.unowned
            yield LayerQuantized(self.script.tool, cursor.layer, figures, False, place=place)
        cursor.unowned = None

    def _module(
        self, cursor: Cursor, name: str, figures: Figures, place: Place, said: Statement
    ) -> Event:
        done = said.done or (bool(figures) and not said.iterating)
        return TensorQuantized(
            self.script.tool, cursor.layer, name, figures, done, said.group, place
        )


def _as_first_named(name: str, in_hand: list[str]) -> str:
    """`q_proj` and `self_attn.q_proj` are one module."""
    same = (
        each for each in in_hand if f".{each}".endswith(f".{name}") or name.endswith(f".{each}")
    )
    return next(same, name)
