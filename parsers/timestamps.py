"""Reads the timestamps that begin log lines."""

from datetime import UTC, datetime
from functools import lru_cache

# The groups are those that `seconds_since_epoch` takes.
STAMP = (
    r"(?P<minute>20[0-9][0-9][-/][0-9][0-9][-/][0-9][0-9][T _:][0-9][0-9]:[0-9][0-9]"
    r"|[0-9][0-9]/[0-9][0-9]/20[0-9][0-9]\ [0-9][0-9]:[0-9][0-9])"
    r":(?P<second>[0-9][0-9](?:[.,][0-9]{1,9}+|))"
    r"(?:(?P<zone>Z|\ ?[+-][01][0-9]:?(?:00|30|45)\b)|)"
)


def seconds_since_epoch(minute: str, second: str, zone: str | None) -> float | None:
    """A time without a zone is read as UTC. None for a date that does not exist."""
    start = _start_of_minute(minute + zone if zone else minute)
    if start is None:
        return None
    return start + float(second.replace(",", ".") if "," in second else second)


@lru_cache(maxsize=256)  # one text is looked up faster than two
def _start_of_minute(stamp: str) -> float | None:
    minute, zone = stamp[:16], stamp[16:]
    date = minute[:10].replace("/", "-")
    if date[2] == "-":  # month first, as Hugging Face's example scripts write it
        date = f"{date[6:]}-{date[:5]}"
    try:
        moment = datetime.fromisoformat(f"{date}T{minute[11:]}{zone.strip()}")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
