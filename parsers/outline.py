"""Remembers what a pure function makes of a line's words, which come again with other numbers."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

from jobwatch import lazy_re as re
from jobwatch.model import caps

T = TypeVar("T")

_DIGIT = re.compile(r"[1-9](?<![A-Za-z].)")
_LONGEST = 1_000


@lru_cache(maxsize=caps.LINES_AT_A_TIME)  # several functions ask it of one line
def _outline(text: str) -> str:
    return _DIGIT.sub("0", text)


def whatever_the_digits(function: Callable[[str], T]) -> Callable[[str], T]:
    """For a function that tells digits apart only after a letter, as in `fc1`, and returns none."""
    of_outline = lru_cache(maxsize=512)(function)

    @wraps(function)
    def remembered(text: str) -> T:
        return function(text) if len(text) > _LONGEST else of_outline(_outline(text))

    return remembered
