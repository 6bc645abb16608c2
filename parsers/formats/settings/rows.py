"""Settings that stand one to a line: YAML, `name = value`, `name .... value`, a table's rows."""

from msgspec import Struct, field

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.parsers.formats.settings.nesting import plain
from jobwatch.repeats import repeated_nearby

_NAME = r"[A-Za-z_][\w./-]{0,120}+(?: [\w.,&/()-]{1,30}+){0,8}?"
_ROW = re.compile(
    rf"""(?:[-*•>]\ ++|--|(?P<wall>[|│])\ *+|) (?P<name>{_NAME.replace(" ", "[ ]")})
        (?: \ (?P<dots>\.{{2,200}}+)(?:\ ++|$) | \ *+(?P<sign>:(?=\ |$|\d)|=(?!=)|[|│])\ *+ | \ {{2,}}+ )
        (?P<value>.*)""",
    re.VERBOSE,
)
_REMARK = re.compile(r"\s+(?:#\s.*|\[default: .*\])$")
_BAR = re.compile(r"\d+%\||\d+\w* \[\d+:\d\d")  # `epochs: 100%|██|`, `epochs: 3it [00:04`
_MOST_WORDS = 5
_DEEPEST = 16
_LONGEST_VALUE = 4 * caps.SETTING


class Row(Struct, frozen=True, gc=False):
    name: str
    joint: str
    """`:`, `=`, `.`, `|`, or a space."""
    value: str


@repeated_nearby
def row_of(text: str) -> Row | None:
    found = _ROW.fullmatch(text)
    if found is None:
        return None
    wall, name, dots, sign, value = found.groups()
    if sign != "=" and " " in name and len(name.split()) > _MOST_WORDS:
        return None
    if ("%" in value or "[" in value) and _BAR.match(value):
        return None
    if wall:
        value = value.rstrip("|│")
    value = value[:_LONGEST_VALUE]
    if "#" in value or "[default: " in value:
        value = _REMARK.sub("", value)
    return Row(name, "." if dots else sign or " ", plain(value))


class Outline(Struct, gc=False):
    """Rows of one shape, of which some may head deeper ones."""

    count: int = 0
    _joint: str = ""
    _indented: bool = False
    _has_phrases: bool = False
    _parents: list[tuple[int, str]] = field(default_factory=list)
    """Each one's indent, and its full name."""
    _items: str = ""

    def fits(self, row: Row, indent: int) -> bool:
        if not self.count:
            return True
        if row.joint != self._joint or (self._indented and not indent):
            return False
        # After names that are all identifiers, `Loading model: x` is the next message.
        return self._has_phrases or self.count < 3 or " " not in row.name

    def take(self, row: Row, indent: int) -> str:
        """The row's full name."""
        if not self.count:
            self._joint, self._indented = row.joint, indent > 0
        self.count += 1
        if " " in row.name:
            self._has_phrases = True
        parents = self._parents
        while parents and parents[-1][0] >= indent:
            parents.pop()
        name = f"{parents[-1][1]}.{row.name}"[-caps.NAME :] if parents else row.name
        if not row.value and row.joint == ":" and len(parents) < _DEEPEST:
            parents.append((indent, name))
            self._items = ""
        return name

    def take_item(self, text: str) -> dict[str, str] | None:
        """YAML's `- item`, as the list so far."""
        if not (self._parents and text.startswith("- ")):
            return None
        self._items = f"{self._items}, {plain(text[2:])}".removeprefix(", ")[:_LONGEST_VALUE]
        return {self._parents[-1][1]: f"[{self._items}]"}
