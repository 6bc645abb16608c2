"""A walk that is not believed yet: many programs list a model's layers without working on them."""

from msgspec import Struct, field
from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.bars import Progress
from jobwatch.model.place import Place
from jobwatch.model.quantization import LayerQuantized, RunDescribed, TensorQuantized
from jobwatch.model.section import Event
from jobwatch.parsers.formats.quantizers.any_script import vocabulary as words
from jobwatch.parsers.formats.quantizers.any_script.known_scripts import UNKNOWN, script_that_says
from jobwatch.parsers.formats.quantizers.any_script.statement import TERSE, Statement, work_in
from jobwatch.parsers.formats.quantizers.any_script.subject import Subject
from jobwatch.parsers.formats.quantizers.any_script.walk import Walk
from jobwatch.parsers.layer_names import is_a_depth

MOST_HELD = 256
_LONGEST_STEP = 10
"""A script may report only every so many layers."""
_NAME_OF_WORK = re.compile(words.NAME_OF_WORK)
# A profiler times layers too, in milliseconds.
_LEAST_SECONDS = 0.1
_MOST_LAYERS = 512
_TERSE_LAYERS = 3
_SEVERAL_MODULES = 3
_ROUNDING = 1e-5
_LONG_SECONDS = 1
_OTHER_JOB = re.compile(f"{words.OTHER_JOB}|{words.MEASURING}")
_OF_A_MODEL = re.compile(words.OF_A_MODEL)
_PROCESSING = re.compile(r"(?i)process|working")
_GOING_THROUGH = re.compile(words.GOING_THROUGH)
_WORD = re.compile(r"[^\W\d_]+")


class Candidate(Struct):
    began: Place
    walk: Walk = field(default_factory=Walk)
    held: list[Event] = field(default_factory=list)
    work: str | None = None
    """What its own lines say is being done."""
    _says_so: bool = False
    """With a verb: `Pruning layer 3`, `layer 3 quantization done`."""
    _last_mention: str = ""
    _came_round: bool = False
    """A line came again for the next layer, or for another module."""
    _shapes: dict[str, list[str]] = field(default_factory=dict)
    has_modules: bool = False
    iterates: bool = False
    """Steps are counted within its first layer, so they are no training's."""
    _errors: int = 0
    _times: int = 0
    _long_times: int = 0
    """How many lines had one. What is said once, below a list, is not said of the list."""
    hint: str | None = None
    _says_done: bool = False
    _beyond_rounding: bool = False
    _only_measures: bool = False
    """Its figures are those of a test, a benchmark or a study of a model."""
    _of_a_model: bool = False
    _says_more: bool = False
    """Than which layer and module it has reached, and how long that took."""

    def take(self, said: Statement, place: Place) -> None:
        walk, figures = self.walk, said.numbers.figures
        if walk.script == UNKNOWN:
            lines = said.text if said.layer else f"{self._last_mention}\n{said.text}"
            walk.script = script_that_says(lines)
        if said.layer:
            self._last_mention = said.text
            before = self._shapes.setdefault(said.layer.shape, said.modules)
            moved_on = walk.steps_to(said.layer, place.origin.label)
            self._came_round |= (
                said.layer.shape in walk.shapes and 0 < abs(moved_on or 0) <= _LONGEST_STEP
            )
            self._came_round |= bool(said.work or self.iterates) and before != said.modules
        if said.layer or said.modules or said.text.endswith("..."):
            self.work = self.work or said.work
            self._says_so |= bool(said.work) and (
                said.done or not _only_names_work(said.text.lower())
            )
            self.hint = self.hint or said.hint
            self._says_more = self._says_more or _says_more(said)
        self.has_modules |= bool(said.modules) and not said.named_loosely
        self.iterates |= said.iterating and walk.layers_begun == 1
        self._only_measures |= bool(_OTHER_JOB.search(said.text.lower()))
        self._of_a_model |= bool(_OF_A_MODEL.search(said.text.lower()))
        self._beyond_rounding |= abs(figures.error or 0) >= _ROUNDING
        self._says_done |= said.done
        seconds = figures.seconds or said.numbers.so_far or 0
        self._errors += figures.error is not None or bool(said.each)
        self._times += seconds >= _LEAST_SECONDS
        self._long_times += seconds >= _LONG_SECONDS
        self.held += walk.take(said, place)

    def convinces(self, job: Subject) -> bool:
        walk, numbering = self.walk, self.walk.numbering
        if walk.script != UNKNOWN:
            return True
        if not self._came_round and len(self.held) < MOST_HELD:
            return False
        if not self.has_modules and (numbering.total or 0) > _MOST_LAYERS:
            return False
        if self._is_terse and walk.layers_begun < _TERSE_LAYERS:
            return False
        if (self.work or job.work) == "pruning" and not self._is_about_a_model(job):
            return False
        if self._says_so or (self._is_work_on_weights and not job.is_other_job):
            return True
        announced = job.work
        if announced == words.CALIBRATING and not (self._errors or self._is_of_whole_layers):
            announced = announced if self._says_done else None
        has_figure = self._errors or self._times or numbering.total or numbering.modules
        return bool((has_figure or self._goes_through) and (announced or self.work))

    def is_explained_by(self, lowered: str, job: Subject) -> bool:
        """Some scripts name their work or their subject only afterwards: `Saved the GPTQ model`."""
        work = work_in(lowered)
        self._of_a_model |= bool(_OF_A_MODEL.search(lowered))
        if work and (self.work or self.walk.furthest + 1 == self.walk.layers_begun > 2):
            self._says_so |= self.has_modules and work == self.work
            self.work = self.work or work
        return self.convinces(job)

    def _is_about_a_model(self, job: Subject) -> bool:
        total = self.walk.numbering.total
        is_deep = bool(total and is_a_depth(total)) and not self._says_more
        return bool(
            self.has_modules or self._errors or self._of_a_model or job.is_a_model or is_deep
        )

    @property
    def _is_terse(self) -> bool:
        """`L1` and `L2` are norms too."""
        return not self.has_modules and all(each.endswith(TERSE) for each in self.walk.shapes)

    @property
    def _goes_through(self) -> bool:
        return not self._says_more and bool(_PROCESSING.search(self._last_mention))

    @property
    def _is_of_whole_layers(self) -> bool:
        return self.walk.modules_in_first_layer >= _SEVERAL_MODULES

    @property
    def _is_work_on_weights(self) -> bool:
        """By its figures alone."""
        if not self.has_modules or self._only_measures:
            return False
        if self._errors > 1 and self._times:
            return True
        if not self._is_of_whole_layers:
            return False
        return bool(
            (self._errors > 1 and self._beyond_rounding)
            or (self._times and self.hint)
            or (self._long_times > 1 and not self._says_more)
            or (self._goes_through and self.walk.numbering.total)
        )

    def events(self) -> list[Event]:
        """What was held back, under the name that the script turned out to have."""
        return [_of_tool(event, self.walk.script.tool) for event in self.held]


def _says_more(said: Statement) -> bool:
    text = said.text
    for name in said.modules:
        text = text.replace(name, " ")
    return not all(
        _GOING_THROUGH.fullmatch(word) or work_in(word) for word in _WORD.findall(text.lower())
    )


def _only_names_work(lowered: str) -> bool:
    return bool(work_in(lowered)) and not work_in(_NAME_OF_WORK.sub("", lowered))


def _of_tool(event: Event, tool: str) -> Event:
    if isinstance(event, RunDescribed | TensorQuantized | LayerQuantized):
        return replace(event, tool=tool)
    return replace(event, label=tool) if isinstance(event, Progress) else event
