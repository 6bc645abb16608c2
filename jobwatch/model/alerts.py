"""Warnings and errors, grouped and counted."""

import re
from dataclasses import dataclass, field
from typing import Literal

from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.section import Capped, Event, Section

Level = Literal["warning", "error"]

_DIGITS = re.compile(r"\d+")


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
    """Lines that differ only in their numbers are one alert."""

    handles = (Warned,)

    items: Capped[str, Alert] = field(default_factory=lambda: Capped(caps.ALERTS, "alerts"))

    def apply(self, event: Warned, place: Place) -> None:
        key = _DIGITS.sub("", event.text[: caps.NAME])
        if alert := self.items.get(key):
            alert.count += 1
            alert.place = place
        else:
            self.items.put(key, Alert(event.level, event.text[: caps.TEXT], place))
