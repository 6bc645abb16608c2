"""What one line says about a layer: its number, its modules, their figures, and the work."""

from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.model.quantization import Figures
from jobwatch.parsers.formats.quantizers.any_script import vocabulary as words
from jobwatch.parsers.formats.quantizers.any_script.figures import Numbers, numbers_in
from jobwatch.parsers.layer_names import layer_path, locate
from jobwatch.parsers.outline import whatever_the_digits
from jobwatch.repeats import repeated_nearby

_OF = r"\ ?(?:/|\(?of|out\ of|OF|von|sur|de|di|из)\ ?"
_PATH = re.compile(
    r"(?<![\w./])(?:[A-Za-z_]\w{0,40}+\.){0,6}?(?:\w{1,30}_)?(?:layers?|blk|(?:res)?blocks?|h)\.\d{1,9}"
    r"(?:\.\w{1,60}+){0,8}(?!\w)"
)
_NUMBERED = re.compile(
    rf"""
      (?<![A-Za-z])(?P<word>{words.LAYER})(?:s(?=\ \d)|[_\ ]?(?:idx|index|id))?['"]?\ {{0,4}}[:=\#_\[(]?\ {{0,4}}
      (?P<number>\d{{1,9}}+)(?:{_OF}(?P<total>\d{{1,9}}+))?(?!\.\d|[-x,]\d|[A-Za-z%])
    | 第\ ?(?P<ordinal>\d{{1,9}})(?:\ ?/\ ?(?P<ordinals>\d{{1,9}}))?\ ?个?[层層块](?:\W{{1,3}}共\ ?(?P<in_all>\d{{1,9}}))?
    | (?<![\w.])(?P<nth>\d{{1,4}})(?:-?(?:st|nd|rd|th)\ (?:\w{{1,12}}\ )?(?:layer|block)\b|번째\ 레이어)
    | (?:^\W{{0,6}}|(?<=\]\ ))[LB](?P<terse>\d{{1,3}})(?:/(?P<terse_total>\d{{1,3}}))?(?=[]:]?\ (?!\ *(?:{words.MODULE})))
    | (?:^\W{{0,6}}L?|(?<=\]\ )L|(?:(?<=izing\ )|(?<=runing\ ))(?=\d++[._]))(?P<bare>\d{{1,4}})
      (?: [:\]]?\ ++(?=(?:{words.MODULE})|[a-z][\w.]{{0,60}}$) | [._](?=(?:{words.MODULE})|(?P<short>{words.SHORT_MODULE})\b) )
    """,
    re.VERBOSE,
)
_ODD_PATH = re.compile(
    r"(?:(?:/?\w{1,20}[/_]){1,2}|\b)(?:layers?|blocks?)(?:\[(\d{1,4})\]|[_/](\d{1,4})(?=[./][a-z])"
    r"|\.(\d{1,4})(?=/[a-z])|(?<=s)_(\d{1,4})_(?=[a-z]))([\w./]{0,100})"
)
_SIGN_OF_A_PATH = re.compile(r"(?:layers?|blocks?|features|stages)[\[_/.]?\d")
_EXPERT = re.compile(
    r"(?:\b[Ee]xpert[ _=#]?|(?<= )E)(\d{1,3})[]:|, ]{1,4}(?=w[123]\b|\w{1,9}_proj)"
)
_DOTTED_NUMBER = re.compile(r"\.\d(?<=[a-z]..)")
_DIGIT = re.compile(r"\d")
_SIGN_OF_A_MODULE = re.compile(words.SIGN_OF_A_MODULE)
_STAGE = re.compile(
    r"(?<![\w.])(?:[a-z]{1,12}\.)?(?:(?:features|stages)\.(\d{1,3})|layer([1-9])(?=\.\d))\b"
)
_ERRORS = re.compile(r"\b(?:err(?:or)?s?|loss(?:es)?|mses?)\b")
_SHORT_WITH_A_VALUE = re.compile(rf"(?<![\w.])(?:{words.SHORT_MODULE})(?=[ :=]{{1,2}}\d++\.\d)")
_STATED_DEPTH = re.compile(
    r"\b(?:(?:n|num|total)_)?(?:layers|blocks)['\"]?[=:] ?(\d{1,3})(?![\d.])"
)
_COUNTER = re.compile(rf"(?<![\w./])(\d{{1,9}}+){_OF}(\d{{1,9}}+)(?![./]\d)")
_MODULE = re.compile(rf"(?<![\w/])(?:{words.MODULE})(?!\w)")
# Any name will do where the line says that it is one.
_NAMED = re.compile(
    r"^\W{0,4}(?!torch\.)([a-z]\w{1,40}+(?:\.\w{1,40}+){1,5}+)(?<!\.py)(?<!\.pt)"
    r"|\b(?:module|name|component|sublayer)\b['\"]?[ :=]{1,3}['\"]?([A-Za-z][\w.]{0,100}(?<!\.))"
)
_SHORT = re.compile(rf"\W{{1,3}}({words.SHORT_MODULE})(?=[: ] *+[a-z\d])")
_WRAPPERS = re.compile(r"(?:\.(?:module|linear|weight))+$")
_WORK = {name: re.compile(pattern) for name, pattern in words.WORK.items()}
_WORK_ON_WEIGHTS = {name: re.compile(pattern) for name, pattern in words.WORK_ON_WEIGHTS.items()}
_HINTS = {name: re.compile(pattern) for name, pattern in words.HINTS.items()}
_OTHER_WORK = re.compile(words.OTHER_WORK)
_NO_WORK = re.compile(words.NO_WORK)
_THE_LAYER = re.compile(rf"(?<![a-z])(?:{words.LAYER})(?![a-z])")
_DONE = re.compile(words.DONE)
_ITERATION = re.compile(words.ITERATION)
_PROSE = re.compile(words.PROSE)
_WORD = re.compile(r"[^\W\d_]+")
_Found = re.Match[str]
_PROSE_WORDS = 3
_LIST_OF_LAYERS = 3


class Mention(Struct):
    """A layer's number as a line gives it, from 0 or from 1."""

    number: int
    style: str
    """How it is written. A script may count from 1 in one style, and from 0 in another."""
    lead: str
    """The words before it."""
    total: int | None = None
    tower: str = "text"
    counter: tuple[int, int] | None = None
    """A count beside it, which may be of layers, of all modules, or of this layer's."""
    path: str | None = None
    depth: int | None = None

    @property
    def shape(self) -> str:
        return f"{self.lead} {self.style}"


class Statement(Struct):
    text: str
    layer: Mention | None
    modules: list[str]
    numbers: Numbers
    work: str | None = None
    done: bool = False
    iterating: bool = False
    """It is one of many reports on the same thing, of which the last counts."""
    group: bool = False
    """Its name is a table's for several modules."""
    of_the_layer: bool = False
    """It speaks of a layer and gives no number, as `Layer time: 20s` does."""
    hint: str | None = None
    """The work that a word such as `int4` suggests."""
    named_loosely: bool = False
    """Its module has no name that models use."""
    each: dict[str, Figures] | None = None
    """For a line that gives several modules their own figures. `numbers` are then the layer's."""


PATH, BARE, TERSE = "path", "bare", "terse"


def with_plain_paths(text: str) -> str:
    """`layers[3].mlp.fc1` and `layer_3/mlp/fc1` as `layers.3.mlp.fc1`; a CNN's stages as layers."""
    if "xpert" in text or " E" in text:
        text = _EXPERT.sub(r"experts.\1.", text)
    if not _SIGN_OF_A_PATH.search(text):
        return text
    return _STAGE.sub(lambda m: f"layers.{m[1] or int(m[2]) - 1}", _ODD_PATH.sub(_plain_path, text))


def _plain_path(odd: _Found) -> str:
    *numbers, rest = odd.groups()
    module = rest.replace("/", ".").removesuffix(".MatMul").lstrip(".")
    return f"layers.{next(filter(None, numbers))}.{module}".rstrip(".")


@whatever_the_digits
def work_in(lowered: str) -> str | None:
    return next((name for name, pattern in _WORK.items() if pattern.search(lowered)), None)


@repeated_nearby
def may_name_a_part(text: str) -> bool:
    """False only where a statement would have neither a layer nor a module."""
    if _SIGN_OF_A_MODULE.search(text) or _mentions(text)[2]:
        return True
    return bool(_DIGIT.search(text) and (_SHORT_WITH_A_VALUE.search(text) or _counted_layers(text)))


def statement_of(text: str) -> Statement | None:
    """None for prose, a list of layers, a training step, and other work on a layer."""
    if _is_of_something_else(text):
        return None
    wording, (paths, numbered, first) = _wording_of(text), _mentions(text)
    if len({locate(path[0])[0] for path in paths}) >= _LIST_OF_LAYERS:
        return None
    before, after = (text[: first.start()], text[first.end() :]) if first else ("", text)
    lead = " ".join(_WORD.findall(_without_modules(before, ""))[-2:])
    rest = f"{before} | {after}" if first else text
    layer: Mention | None = None
    modules: list[str] = []
    if paths:
        layer, modules = _by_path(paths, lead, text)
        rest = _PATH.sub("|", rest)
    elif numbered:
        layer = _by_number(numbered, lead)
        modules = (
            [numbered["short"]]
            if numbered["short"]
            else [after]
            if layer.style == BARE and " " not in after
            else []
        )
    known = modules or [name[0] for name in _modules_in(rest)]
    each, rest = _figures_of_each(rest) if len(known) != 1 else (None, rest)
    if layer and not (known or each) and (short := _SHORT.match(after)):
        known = [short[1]]
    modules = list(each or known) or (_named(_PATH.sub("|", after)) if layer else [])
    if not (layer or modules) and (counted := _counted_layers(text)):
        layer, rest = counted, _COUNTER.sub("|", rest)
    rest = _without_modules(rest, "|")
    statement = Statement(
        text,
        layer,
        list(dict.fromkeys(_WRAPPERS.sub("", name) for name in modules)),
        numbers_in(rest),
        work_in(rest.lower()),
        wording.done,
        wording.iterating,
    )
    statement.each, statement.named_loosely = each, bool(modules and not known and not each)
    if layer and wording.has_depth and (depth := _STATED_DEPTH.search(text)):
        layer.depth = int(depth[1])
    if modules:
        lowered = text.lower()  # here the digits matter
        statement.hint = next((name for name, sign in _HINTS.items() if sign.search(lowered)), None)
    if not (layer or modules) and wording.of_the_layer:
        statement.of_the_layer, statement.iterating = True, False
    if not statement.work and (known or each or statement.numbers.figures.error is not None):
        statement.work = wording.work_on_weights
    return statement


class _Wording(NamedTuple):
    done: bool
    iterating: bool
    has_depth: bool
    of_the_layer: bool
    work_on_weights: str | None


@whatever_the_digits
def _wording_of(text: str) -> _Wording:
    lowered = text.lower()
    return _Wording(
        bool(_DONE.search(lowered)),
        bool(_ITERATION.search(lowered)),
        bool(_STATED_DEPTH.search(text)),
        bool(_THE_LAYER.search(lowered)),
        next((name for name, sign in _WORK_ON_WEIGHTS.items() if sign.search(lowered)), None),
    )


def _modules_in(text: str) -> list[_Found]:
    return list(_MODULE.finditer(text)) if _SIGN_OF_A_MODULE.search(text) else []


def _without_modules(text: str, mark: str) -> str:
    return _MODULE.sub(mark, text) if _SIGN_OF_A_MODULE.search(text) else text


def _figures_of_each(text: str) -> tuple[dict[str, Figures] | None, str]:
    """Of `errors: q_proj 0.1, k_proj 0.2 (8s)`, and what is left for the layer."""
    names = _modules_in(text) or list(_SHORT_WITH_A_VALUE.finditer(text))
    if len(names) < 2:
        return None, text
    label = "error:" if _ERRORS.search(text[: names[0].start()].lower()) else ""
    ends = [*(name.start() for name in names[1:]), len(text)]
    parts = [text[name.end() : end].lstrip("'\":= ") for name, end in zip(names, ends, strict=True)]
    figures = [numbers_in(f"{label} {part}").figures for part in parts]
    if any(each.error is None for each in figures):
        return None, text
    rest = ""
    if figures[0].seconds is None and figures[-1].seconds is not None:
        rest, figures[-1].seconds = f"{figures[-1].seconds}s", None
    return {name[0]: own for name, own in zip(names, figures, strict=True)}, rest


@lru_cache(maxsize=2)
def _mentions(text: str) -> tuple[list[_Found], _Found | None, _Found | None]:
    """Of a layer: by paths, by number, and the first of all."""
    if not _DIGIT.search(text):
        return [], None, None
    paths = list(_PATH.finditer(text)) if _DOTTED_NUMBER.search(text) else []
    at = _start_of_number(text)
    numbered = None if at is None else _NUMBERED.match(text, at)
    first = min(filter(None, (*paths[:1], numbered)), key=re.Match.start, default=None)
    return paths, numbered, first


@whatever_the_digits
def _start_of_number(text: str) -> int | None:
    found = _NUMBERED.search(text)
    return found.start() if found else None


@whatever_the_digits
def _is_of_something_else(text: str) -> bool:
    if len(_PROSE.findall(text.lower())) >= _PROSE_WORDS or _NO_WORK.search(text.lower()):
        return True
    if first := _mentions(text)[2]:
        return _is_other_work(text[: first.start()].lower(), text[first.end() :].lower())
    return False


def _is_other_work(before: str, after: str) -> bool:
    """The first verb decides: `Loading quantized layer 3` is loading."""
    if _ITERATION.search(before) and not work_in(before):
        return True
    if before.strip().endswith("running"):  # but not `Running GPTQ on`
        return True
    if before.strip(" =->[]") == "training":  # some quantizers train each block in turn
        return False
    opening = f"{before} {' '.join(_WORD.findall(_without_modules(after, ''))[:1])}"
    other = _OTHER_WORK.search(opening)
    return bool(other and not work_in(opening[: other.start()]) and " and " not in before)


def _by_path(paths: list[re.Match[str]], lead: str, text: str) -> tuple[Mention, list[str]]:
    located = [locate(path[0]) for path in paths]
    layer = located[0][0]
    assert layer
    counter = _counter(text)
    mention = Mention(layer.number, PATH, lead, None, layer.tower, counter, layer_path(paths[0][0]))
    return mention, [name for each, name in located if each == layer and name]


def _by_number(found: re.Match[str], lead: str) -> Mention:
    number = int(next(filter(None, found.group("number", "ordinal", "nth", "terse", "bare"))))
    total = found["total"] or found["ordinals"] or found["in_all"] or found["terse_total"]
    style = (found["word"] or "") + "/" * bool(total)
    style = BARE if found["bare"] else TERSE if found["terse"] else style
    if total:
        return Mention(number, style, lead, int(total))
    return Mention(number, style, lead, counter=_counter(found.string))


def _counted_layers(text: str) -> Mention | None:
    """`[3/32] Quantizing block`."""
    counter = _COUNTER.search(text) and _THE_LAYER.search(text.lower()) and _counter(text)
    if not counter or _OTHER_WORK.search(text.lower()):
        return None
    return Mention(counter[0], "/", " ".join(_WORD.findall(text)[:2]), counter[1])


def _counter(text: str) -> tuple[int, int] | None:
    found = _COUNTER.search(text)
    if found is None or _ITERATION.search(text[: found.start() + 1].lower()):
        return None
    return int(found[1]), int(found[2])


def _named(after: str) -> list[str]:
    named = _NAMED.search(after)
    return [named[1] or named[2]] if named else []
