"""Warnings and errors, grouped and counted."""

import re
from dataclasses import dataclass, field
from typing import Literal

from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.section import Capped, Event, Section

Level = Literal["warning", "error"]

# Numbers, addresses and paths.
_PARTICULARS = re.compile(r"0x[0-9a-f]++|\d++|/[^\s:'\"]++")
_KEY_LENGTH = 100


@dataclass(slots=True)
class Warned(Event):
    text: str
    level: Level = "warning"


@dataclass
class Alert:
    level: Level
    text: str
    place: Place
    count: int = 1


@dataclass
class Alerts(Section):
    """Lines that differ only in their numbers and paths are one alert."""

    handles = (Warned,)

    items: Capped[str, Alert] = field(default_factory=lambda: Capped(caps.ALERTS, "alerts"))

    def apply(self, event: Warned, place: Place) -> None:
        count_alert(self.items, event.level, event.text, place)


def count_alert(alerts: Capped[str, Alert], level: Level, text: str, place: Place) -> None:
    key = alert_key(text)
    if alert := alerts.get(key):
        alert.count += 1
        alert.place = place
    else:
        alerts.put(key, Alert(level, text[: caps.TEXT], place))


def alert_key(text: str) -> str:
    """What the repeats of one message have in common."""
    return _PARTICULARS.sub("", text[: caps.NAME * 2])[:_KEY_LENGTH]
