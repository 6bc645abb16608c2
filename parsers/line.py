"""One line or bar frame, as formats get it."""

import re
from dataclasses import dataclass

from jobwatch.model.place import Place

_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|METRIC|SUCCESS|WARN(?:ING)?|ERROR|CRITICAL|FATAL)"
_NAME = r"[\w.:<>/-]{1,80}+"
_TIME = r"(?:[\d/-]{4,10}\ )?\d\d:\d\d:[\d.,]{2,12}+"
# After the level only what names the code is dropped: `[120/500]` or `[val]` is the message.
_LOGGING_PREFIX = re.compile(
    rf"""
    [-|:\ ]{{0,4}}+
    (?: (?:(?:\[[^\]]{{1,60}}+\]|{_TIME}|{_NAME}(?=\ +[-|]\ ))[-|:\ ]{{0,12}}+){{0,4}}?
        \[?(?P<level>{_LEVEL})\b(?:\ *+(?:\|[^\]]{{1,60}}+)?\])?
        (?::[A-Za-z_][\w.-]{{0,60}}+:(?!//))?                            # INFO:root:
        (?: \ *+[-|]\ ++{_NAME}(?=\ +[-|]\ )                             # - trainer -
          | \ *+(?:[-|]\ )?\[(?=[A-Za-z_][^\]\ ]{{0,60}}[._:])[^\]\ ]++\]  # [loop.py:12]
          | \ ++[\w./]{{1,60}}\.py(?::|\ L)\d++:?
          | \ ++{_TIME}(?:\ >>)?
        ){{0,4}}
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
