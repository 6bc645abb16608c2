"""What the GPU formats share."""

import re

from jobwatch.parsers.format import Example

_READING = re.compile(r"(\d{1,15}(?:\.\d{1,9})?) ?(?:%|W|MiB|MB|°?C)?")
_KEYS = {
    "util": "util_percent",
    "used": "memory_used_mib",
    "total": "memory_total_mib",
    "temp": "temperature_c",
    "power": "power_w",
}


def reading(cell: str | None) -> float | None:
    """A number with or without its unit. None for `N/A`, `ERR!`, `-`, `??` and the like."""
    found = _READING.fullmatch(cell.strip()) if cell else None
    return float(found[1]) if found else None


def shows(log: str, *gpus: dict[str, object]) -> Example:
    """An example whose summary lists just these GPUs, with short names for the figures."""
    listed = [{_KEYS.get(key, key): value for key, value in gpu.items()} for gpu in gpus]
    return Example(log, {"gpus": listed})
