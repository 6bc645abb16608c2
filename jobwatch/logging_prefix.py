"""What a logger puts before a message: the time, the level, and the place in the code."""

from functools import lru_cache

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.repeats import repeated_nearby

_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|METRIC|SUCCESS|WARN(?:ING)?|ERROR|CRITICAL|FATAL)"
# A model's module, as in `layers.3.mlp`, is the message.
_NAME = r"(?=[\w.:<>/-]{1,80}+\ ++[-|]\ )(?![\w.]{0,80}?(?:[a-z]\.\d|_proj\b))[^\ ]++"
_TIME = r"(?:[\d/-]{4,10}+\ |)\d\d:\d\d:[\d.,]{2,12}+"
_SOURCE = r"\([\w./]{1,60}\.py[\ :]\d{1,6}\)"
# After the level only what names the code is dropped: `[120/500]` or `[val]` is the message.
_PREFIX = re.compile(
    rf"""
    (?:[\w.]{{1,60}}+\]|)[-|:\ ]{{0,4}}+  # `[2026-02-03 08:15:00 root]` leaves its end
    (?: (?:(?:\[[^\]]{{1,60}}+\]|{_TIME}|{_SOURCE}|{_NAME}
           |[a-z][\w.]{{0,60}}+(?=\ (?:DEBUG|INFO|WARNING|ERROR):\ ))[-|:\ ]{{0,12}}+){{0,4}}?
        (?:wandb:\ |)\[?(?P<level>{_LEVEL})\b(?!\ RATE)(?:\ *+(?:\|[^\]\[]{{1,60}}+)?\])?
        (?::[A-Za-z_][\w.-]{{0,60}}+:(?!//))?                            # INFO:root:
        (?: \ *+[-|]\ ++{_NAME}                                           # - trainer -
          | \ *+(?:[-|]\ )?\[(?=[A-Za-z_][^\]\ ]{{0,60}}[._:])[^\]\ ]++\]  # [loop.py:12]
          | \ ++[\w./]{{1,60}}\.py(?::|\ L)\d++(?:[:\]]|\ --)?
          | \ ++(?:{_TIME}|[\w.]{{1,80}}+:\d++(?=\ >>))(?:\ >>)?
        ){{0,4}}
      | \[?(?P<letter>[IWEF])\d{{3,4}}\ [\d:.]{{8,20}}\ [^\]]{{1,160}}\]  # glog
      | \d++\.\d\d\.\d{{3}}\.\d{{3}}\ (?P<llama>[IWE])\b                # llama.cpp
      | \[{_TIME}(?:\ [\w.]{{1,60}}+)?\](?=[:\ ])                         # no level
    )
    \ *(?:[-|:]\ +)?
    """,
    re.VERBOSE,
)
_LETTERS = {"I": "INFO", "W": "WARNING", "E": "ERROR", "F": "FATAL"}


@lru_cache(maxsize=caps.LINES_AT_A_TIME)  # several formats ask it of one line
def message_of(text: str) -> str:
    """The text without a prefix such as `INFO:root:` or `- trainer - INFO -`."""
    prefix = _PREFIX.match(text)
    return text[prefix.end() :] if prefix else text


@repeated_nearby
def level_of(text: str) -> str | None:
    prefix = _PREFIX.match(text)
    return prefix and (prefix["level"] or _LETTERS.get(prefix["letter"] or prefix["llama"]))
