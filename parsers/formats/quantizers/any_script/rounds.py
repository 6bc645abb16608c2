"""Finds the layers of a script that has no known word for one: its modules come round again."""

from typing import NamedTuple

from msgspec import Struct, field

from jobwatch import lazy_re as re
from jobwatch.model.place import Place
from jobwatch.parsers.formats.quantizers.any_script import vocabulary as words

_WHOLE_NUMBER = re.compile(r"(?<![\d./])(?<!\d[:,-])\d{1,3}(?![\d%]|[.:,-]\d)")
_MODULE = re.compile(words.MODULE)
_NOT_A_WORD = re.compile(r"[\d.\s]+")
_OF_SOMETHING_ELSE = re.compile(
    r"(?i)(?:step|epoch|iter|batch|round|rank|gpu|run|trial|expert)\w*\W*$"
)
_MOST_LINES = 96
_LONGEST_GAP = 12
_LONGEST_LEAD = 80


class Held(NamedTuple):
    text: str
    place: Place
    module: str | None = None


class Rounds(Struct):
    """Holds the first round's lines until the second shows which number counts the rounds."""

    writer: str
    first_module: str
    _held: list[Held] = field(default_factory=list)
    _gap: int = 0
    _last_module: str | None = None
    _lead: str | None = None
    """What stands before the layer's number."""
    _count: int | None = None
    """The layer, for a script that prints no number at all."""

    @property
    def is_learning(self) -> bool:
        return self._lead is None and self._count is None

    @property
    def counts_for_itself(self) -> bool:
        """Or may yet: a layer that the script names is better."""
        return self._lead is None

    @property
    def has_lapsed(self) -> bool:
        return self.is_learning and (self._gap > _LONGEST_GAP or len(self._held) >= _MOST_LINES)

    def hold(self, line: Held, *, may_count: bool) -> list[Held]:
        """The lines so far, once this one shows how to read them."""
        held = self._held
        held.append(line)
        self._gap = 0 if line.module else self._gap + 1
        named = [n for n, each in enumerate(held) if each.module]
        if line.module != self.first_module or len({held[n].module for n in named}) < 2:
            return []
        if held[named[-2]].module == line.module:
            return []
        first, second = _numbers(held[: named[0] + 1]), _numbers(held[named[-2] + 1 :])
        # A number that also rises within a round counts modules.
        within = _numbers(held[named[0] + 1 : named[-2] + 1])
        rising = [
            lead
            for lead, number in first.items()
            if second.get(lead) == number + 1 and within.get(lead, number) == number
        ]
        changed = (lead for lead, number in first.items() if second.get(lead, number) != number)
        if any(map(_OF_SOMETHING_ELSE.search, changed)) or not (rising or may_count):
            self._gap = _LONGEST_GAP + 1
            return []
        self._lead, self._count = (rising[0], None) if rising else (None, -1)
        self._held = []
        return held

    def with_its_layer(self, line: Held) -> str:
        """The line as it would be with `layer 3` in it."""
        text = line.text
        if self._count is not None:
            self._count += line.module == self.first_module != self._last_module
            self._last_module = line.module or self._last_module
            return f"layer {self._count} {text}" if line.module else text
        for lead, found in _leads(text):
            if lead == self._lead:
                before = text[: found.start()] if line.module else ""
                return f"{before} layer {text[found.start() :]}".strip()
        return text


def _leads(text: str) -> list[tuple[str, re.Match[str]]]:
    without_modules = _MODULE.sub(lambda name: " " * len(name[0]), text[:_LONGEST_LEAD])
    numbers = _WHOLE_NUMBER.finditer(without_modules)
    return [(_NOT_A_WORD.sub("", without_modules[: each.start()]), each) for each in numbers]


def _numbers(lines: list[Held]) -> dict[str, int]:
    """By what stands before each: its last value, the nearest line's first."""
    numbers: dict[str, int] = {}
    for line in reversed(lines):
        for lead, found in _leads(line.text):
            numbers.setdefault(lead, int(found[0]))
    return numbers
