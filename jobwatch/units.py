"""The one way that sizes, rates, times and numbers are written."""

import math


def size(count: float) -> str:
    """Bytes of a file or transfer, in powers of 1000: `797 MB`."""
    return _scaled(count, 1000, ("B", "kB", "MB", "GB", "TB", "PB"))


def memory(count: float) -> str:
    """Bytes of memory or weights, in powers of 1024: `448 MiB`."""
    return _scaled(count, 1024, ("B", "KiB", "MiB", "GiB", "TiB", "PiB"))


def _scaled(count: float, base: int, units: tuple[str, ...]) -> str:
    power = 0
    while count >= 999.5 and power < len(units) - 1:
        count /= base
        power += 1
    decimals = 0 if power == 0 or count >= 99.95 else 1
    return f"{count:.{decimals}f} {units[power]}"


def duration(seconds: float) -> str:
    """The two largest units: `0.2s`, `48s`, `18m 12s`, `3h 05m`, `2d 4h`."""
    if 0 < seconds < 9.95:
        return f"{max(seconds, 0.1):.1f}s".replace(".0s", "s")
    minutes, whole = divmod(round(max(seconds, 0)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {whole:02}s" if minutes else f"{whole}s"


def roughly(seconds: float) -> str:
    """A duration no more precise than an estimate or an age deserves: `40s`, `14m`, `3h 05m`."""
    if seconds < 59.5:
        return f"{max(round(seconds), 0)}s"
    return f"{round(seconds / 60)}m" if seconds < 3570 else duration(round(seconds / 60) * 60)


def number(value: float) -> str:
    """Whole numbers in full, others to four significant digits."""
    if not math.isfinite(value):
        return str(value)
    if abs(value) < 1e12 and (value == int(value) or abs(value) >= 1000):
        return f"{value:,.0f}"
    return f"{value:.4g}"


def amount(value: float, unit: str) -> str:
    """A bar's count, as a size when its unit is bytes."""
    return size(value) if unit == "B" else number(value)


def rate(per_second: float, unit: str) -> str:
    """`41.3 MB/s`, `6.0 it/s`, or for slow work `3.0 s/tensor`."""
    if unit == "B":
        return f"{size(per_second)}/s"
    if 0 < per_second < 1:
        return f"{1 / per_second:,.1f} s/{unit}"
    return f"{per_second:,.{0 if per_second >= 100 else 1}f} {unit}/s"


def counted(count: int, noun: str) -> str:
    """`1 file`, `84 files`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
