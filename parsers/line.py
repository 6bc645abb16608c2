"""One line or bar frame, as formats get it."""

import re
from dataclasses import dataclass

from jobwatch.model.place import Place

_LEVEL = r"(?:DEBUG|INFO|NOTICE|METRIC|WARN(?:ING)?|ERROR|CRITICAL|FATAL)"
_LOGGING_PREFIX = re.compile(
    rf"""
    [-|:\ ]{{0,4}}
    (?: (?:\[[^\]]{{1,60}}\]\ ?|[\w.:]{{1,60}}\ +[-|]\ +){{0,2}}?   # a logger's name
        \[?(?P<level>{_LEVEL})\b\ *(?:\|[^\]]{{1,60}})?\]?
        (?::[\w.-]{{1,60}}:(?!//))?                                 # INFO:root:
        (?:\ \d\d-\d\d\ [\d:.]{{8,15}})?                            # vLLM's date
        (?:\ *[-|]\ +[\w.:]{{1,60}}\ +[-|]\
          | \ \[[^\]]{{1,60}}\]
          | \ [\w./]{{1,60}}\.py(?::|\ L)\d+:)?
        (?:\ [\d:,. -]{{19,26}}\ >>)?                               # transformers' date
      | \[?(?P<letter>[IWEF])\d{{3,4}}\ [\d:.]{{8,20}}\ [^\]]{{1,160}}\]  # glog
    )
    \ *(?:[-|:]\ +)?
    """,
    re.VERBOSE,
)
_LETTERS = {"I": "INFO", "W": "WARNING", "E": "ERROR", "F": "FATAL"}


@dataclass(slots=True)
class Line:
    text: str
    """Without escapes, wrappers, a leading timestamp or trailing space. Never blank."""
    place: Place
    depth: int = 0
    """How many rows the cursor moves up after it: the nesting of a bar."""

    @property
    def message(self) -> str:
        """The text without a logging prefix such as `INFO:root:` or `- trainer - INFO -`."""
        prefix = _LOGGING_PREFIX.match(self.text)
        return self.text[prefix.end() :] if prefix else self.text

    @property
    def level(self) -> str | None:
        """The level that a logging prefix names."""
        prefix = _LOGGING_PREFIX.match(self.text)
        return prefix and (prefix["level"] or _LETTERS[prefix["letter"]])
