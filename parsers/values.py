"""Reads the numbers, sizes and durations that producers print."""

from functools import lru_cache

from jobwatch import lazy_re as re

NUMBER = r"[-+]?(?:(?:\d{1,18}(?:\.\d{0,20})?|\.\d{1,20})(?:[eE][-+]?\d{1,3})?|(?i:nan|inf)\b)"
CLOCK = r"\d{1,6}:\d\d(?::\d\d)?"

_POWERS = {"": 0, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5, "E": 6}
_SIZE = re.compile(r"(\d[\d,]{0,24}(?:\.\d{1,20})?) ?([kKMGTPE]?)(i?)(?:B|b|bytes?)?")


def to_float(text: str | None) -> float | None:
    """None for `N/A`, `?` and whatever else is no number. Thousands may have commas."""
    try:
        return None if text is None else float(text.replace(",", ""))
    except ValueError:
        return None


def to_bytes(text: str | None, base: int = 1000) -> float | None:
    """`797.2 MB`, `760.3MiB`, `2.9M`, `812 bytes`. An `i` means 1024 whatever the base."""
    found = _SIZE.fullmatch(text.strip()) if text else None
    if found is None:
        return None
    digits, prefix, binary = found.groups()
    scale: int = (1024 if binary else base) ** _POWERS[prefix.upper()]
    return round(float(digits.replace(",", "")) * scale)


@lru_cache(maxsize=3600)  # a time left wanders to and fro, as a rule within an hour
def clock_seconds(text: str) -> int:
    """`01:56` or `1:02:03`."""
    seconds = 0
    for part in text.split(":"):
        seconds = seconds * 60 + int(part)
    return seconds
