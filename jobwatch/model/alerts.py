"""Warnings and errors, grouped and counted."""

from operator import ne
from typing import Literal

from msgspec import Struct, field

from jobwatch import lazy_re as re
from jobwatch.logging_prefix import message_of
from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.section import Capped, Event, Section
from jobwatch.secrets import masked

Level = Literal["warning", "error"]

# Where in PyTorch's C++ a warning was raised.
_RAISED_IN = re.compile(r" \((?:function [\w:]+(?:\(\))?|Triggered internally at [^()]+)\)$")
_NUMBERS_AND_PATHS = re.compile(r"0x[0-9a-f]++|\d++|/[^\s:'\"]++")
_QUOTED_OR_NAMED = re.compile(
    r"""`[^`]*+` | (?<!\S) (?: '[^']*+' | \[[^\]]*+\]
                             | (?=\S*?[_.]\w) \S++ (?<!:) )  # a name, but not an exception's""",
    re.VERBOSE,
)
# With fewer words, what a message quotes is most of what it says: `No module named 'scipy'`.
_WORDS_OF_A_SENTENCE = 7
_WORDS_OF_A_KEY = 16
_DEPRECATES = re.compile(
    r"FutureWarning|will be removed in|upcoming (?:release|version)|future (?:release|version)"
)
_AN_ERROR = re.compile(r"Error|ERROR|error:")
_DEPRECATIONS = "deprecation notices"


class Warned(Event, frozen=True):
    text: str
    level: Level = "warning"


class CapHit(Event, frozen=True):
    """A format had no room to follow one more of something."""

    cap: int
    what: str


OWN_FAULT = "A fault in jobwatch"


def own_fault(cost: str, error: Exception) -> Warned:
    """One faulty part must not cost the user all the others, so it is told and reading goes on."""
    return Warned(f"{OWN_FAULT} {cost}: {error!r}")


class Alert(Struct):
    level: Level
    text: str
    place: Place
    count: int = 1
    topic: str = ""
    """Of present trouble: what stays the same while its words and figures change."""


class Alerts(Section):
    """Lines that differ only in their particulars are one alert, and so are all deprecations."""

    handles = (Warned, CapHit)

    items: Capped[str, Alert] = field(default_factory=lambda: Capped(caps.ALERTS, "alerts"))
    _caps_of_formats: dict[str, int] = field(default_factory=dict)
    _deprecations: dict[str, str] = field(default_factory=dict)
    """The text of each different one."""

    def apply(self, event: Warned | CapHit, place: Place) -> None:
        if isinstance(event, CapHit):
            self._caps_of_formats[event.what] = event.cap
            return
        alert = count_alert(self.items, event.level, event.text, place)
        if alert is self.items.get(_DEPRECATIONS) and len(self._deprecations) < caps.ALERTS:
            notices, text = self._deprecations, readable(event.text)
            notices.setdefault(_NUMBERS_AND_PATHS.sub("", text), text)
            if len(notices) > 1:
                first = masked(next(iter(notices.values())))
                alert.text = f"{_DEPRECATIONS} of {len(notices)} kinds; the first: {first}"

    def caps_hit(self) -> list[str]:
        full = self._caps_of_formats.items()
        return super().caps_hit() + [f"Only {cap:,} {what} are followed" for what, cap in full]


def count_alert(alerts: Capped[str, Alert], level: Level, text: str, place: Place) -> Alert:
    key = alert_key(text)
    if alert := alerts.get(key) or _but_for_one_word(alerts, key, level):
        alert.count += 1
        alert.place = place
        return alert
    return alerts.put(key, Alert(level, masked(readable(text)), place))


def alert_key(text: str) -> str:
    """What the repeats of one message have in common."""
    text = readable(text)
    if ("deprecat" in text.lower() or _DEPRECATES.search(text)) and not _AN_ERROR.search(text):
        return _DEPRECATIONS
    text = text[: caps.NAME * 2]
    words = _NUMBERS_AND_PATHS.sub("#", _QUOTED_OR_NAMED.sub("#", text)).split()
    if len(words) < _WORDS_OF_A_SENTENCE:
        words = _NUMBERS_AND_PATHS.sub("#", text).split()
    return " ".join(words[:_WORDS_OF_A_KEY])


def readable(text: str) -> str:
    """Without the logger's prefix."""
    message = message_of(text[: caps.TEXT]) or text
    return _RAISED_IN.sub("", " ".join(message.split()))


def _but_for_one_word(alerts: Capped[str, Alert], key: str, level: Level) -> Alert | None:
    """A plain word may be a particular too: `The package for zlib is corrupted`."""
    first, *words = key.split(" ")
    if len(words) < _WORDS_OF_A_SENTENCE:
        return None
    for other, alert in alerts.items():
        alike = alert.level == level and other.startswith(first) and other.count(" ") == len(words)
        if alike and sum(map(ne, words, other.split(" ")[1:])) == 1:
            return alert
    return None
