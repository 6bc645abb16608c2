"""Takes apart dicts, JSON and reprs such as `Namespace(a=1, b={'c': 2})`, a line at a time."""

from msgspec import Struct, field

from jobwatch import lazy_re as re
from jobwatch.model import caps

KEY = r"""(?:"[^"]{1,120}+"|'[^']{1,120}+'|[A-Za-z_][\w./-]{0,120}+|\d{1,9}+(?=: )) ?(?:=(?!=)|:(?![/:\\]))"""
# Most values are one word, and need no search for their end.
_KEY = re.compile(rf"[ ,;|]*+({KEY}) *+(?:([\w.+-]{{1,200}}+|'[^'\\]{{0,200}}+')(?=, {KEY})|)")
OPENING = rf"(?:[A-Za-z_][\w.]{{0,80}}+(?:\(\{{?| \{{)|\{{) *+(?={KEY}|$)"
_OPENING = re.compile(OPENING)
_CLOSING = re.compile(r"[ ,]*+(?:\}\)|[)}])")
_TOKEN = re.compile(
    rf"""["'(\[{{)\]}},;|\ ]  # a search is quick only if one class of characters begins the pattern
      (?: (?<=")(?<!\w")(?:[^"\\]++|\\.)*+" | (?<=')(?<!\w')(?:[^'\\]++|\\.)*+'
        | (?<=[(\[{{])(?P<opens>) | (?<=[)\]}}])(?P<closes>)
        | (?: (?<=[,;|])\ *+(?={KEY.replace(" ", "[ ]")}|$|[)}}])
            | (?<=\ )(?=[A-Za-z_][\w.]{{0,120}}+=(?!=)) )(?P<next>) )""",
    re.VERBOSE,
)
_ENUM = re.compile(r"<\w+\.\w+: (.+)>")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_DEEPEST = 16
# Masking needs to see a secret whole, so values are cut only after it.
_LONGEST_VALUE = 4 * caps.SETTING


class Nest(Struct, gc=False):
    """What is open at the end of a line. Names of inner values are joined with dots."""

    path: list[str] = field(default_factory=lambda: [""])
    """For each open mapping, what its names begin with."""
    _name: str | None = None
    _value: str = ""
    _depth: int = 0
    """A list that runs over several lines: whose it is, its text so far, its open brackets."""

    def read(self, text: str) -> dict[str, str] | None:
        """None for a line that is no part of it."""
        found: dict[str, str] = {}
        at = self._read_value(text, 0, found) if self._name else 0
        while self.path and at < len(text):
            if key := _KEY.match(text, at):
                name, at = self.path[-1] + key[1][:-1].strip("\"' "), key.end()
                if key[2]:
                    found[name] = plain(key[2])
                elif len(self.path) < _DEEPEST and (inner := _OPENING.match(text, at)):
                    self.path.append(f"{name}."[-caps.NAME :])
                    at = inner.end()
                else:
                    self._name, self._value, self._depth = name, "", 0
                    at = self._read_value(text, at, found)
            elif closing := _CLOSING.match(text, at):
                self.path.pop()
                at = closing.end()
            else:
                return found if at else None
        return found

    def _read_value(self, text: str, start: int, found: dict[str, str]) -> int:
        end = len(text)
        for token in _TOKEN.finditer(text, start):
            if token.lastgroup == "opens":
                self._depth += 1
            elif token.lastgroup and not self._depth:
                end = token.start()
                break
            elif token.lastgroup == "closes":
                self._depth -= 1
        joint = " " if self._value.endswith(",") else ""
        self._value = (self._value + joint + text[start:end])[:_LONGEST_VALUE]
        if self._name and not self._depth:
            found[self._name], self._name = plain(self._value), None
        elif len(self._value) == _LONGEST_VALUE:  # its bracket may never be closed
            found[self._name or ""] = self._value
            self.path.clear()
        return end


def plain(value: str) -> str:
    """Without its quotes, and without what differs between two runs that were set up alike."""
    value = value.strip()
    if value.isalnum():
        return value
    if value[:1] == "<" and (enum := _ENUM.fullmatch(value)):
        value = enum[1]
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        return value[1:-1]
    if value.startswith("{'") and value.endswith("'}") and ":" not in value:  # a set has no order
        return "{" + ", ".join(sorted(value[1:-1].split(", "))) + "}"
    return _ADDRESS.sub("", value) if " at 0x" in value else value
