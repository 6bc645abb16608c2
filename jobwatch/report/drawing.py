"""Small pieces of text that reports and widgets share."""

from collections.abc import Sequence
from itertools import pairwise

from rich.text import Text

from jobwatch import units
from jobwatch.inert import inert
from jobwatch.report import palette

Piece = str | tuple[str, str] | Text | None
"""Text, or text and its style. A `str` is never markup, and None is left out."""

WORDLESS_UNITS = ("it", "B", "%")
"""A count in these takes no noun."""

_HEIGHTS = "▁▂▃▄▅▆▇█"
_NOUNS = (
    "tensor",
    "layer",
    "subgraph",
    "step",
    "epoch",
    "chunk",
    "shard",
    "file",
    "sample",
    "token",
)
_WORTH_MINUTES = 100


def text(*pieces: Piece, style: str = "") -> Text:
    """The one way from a log's words to the screen: it makes them inert."""
    built = Text(style=style, end="")
    for piece in pieces:
        if isinstance(piece, str):
            built.append(inert(piece))
        elif isinstance(piece, tuple):
            built.append(inert(piece[0]), piece[1])
        elif piece:
            built.append_text(piece)
    return built


def joined(*pieces: Piece, by: str = " · ") -> Text:
    present = [piece for piece in pieces if piece]
    between = [each for piece in present for each in ((by, palette.FAINT), piece)]
    return text(*between[1:])


def spread(left: Text, right: Text, width: int) -> Text:
    """`left` and `right` at the two ends of a line. The left gives way first."""
    left = fitted(left, max(width - right.cell_len - 2, width // 3) if right else width)
    right = fitted(right, max(width - left.cell_len - 2, 0))
    return text(left, " " * (width - left.cell_len - right.cell_len), right)


def fitted(line: Text, width: int) -> Text:
    if line.cell_len <= width:
        return line
    line = line.copy() if width > 0 else Text(end="")
    line.truncate(max(width, 1), overflow="ellipsis")
    return line


def shortened(name: str, width: int) -> str:
    """A path keeps its end, which is what tells it from its neighbours."""
    return name if len(name) <= width else "…" + name[len(name) - max(width - 1, 1) :]


def gauge(fraction: float | None, width: int, style: str = palette.ACTIVE) -> Text:
    halves = int(min(max(fraction or 0, 0), 1) * width * 2)
    filled = "━" * (halves // 2) + "╸" * (halves % 2)
    return text((filled, style), ("─" * (width - len(filled)), palette.FAINT))


def height(value: float, low: float, high: float) -> str:
    share = (value / 2 - low / 2) / (high / 2 - low / 2) if high > low else 0.5
    return _HEIGHTS[round(min(max(share, 0), 1) * (len(_HEIGHTS) - 1))]


def sparkline(values: Sequence[float], width: int, scale: tuple[float, float] | None = None) -> str:
    """Each cell is the mean of its share of the finite `values`."""
    if len(values) < 2 or width < 1:
        return ""
    cells = min(width, len(values))
    bounds = [len(values) * cell // cells for cell in range(cells + 1)]
    shares = [values[start:end] for start, end in pairwise(bounds)]
    means = [sum(value / len(share) for value in share) for share in shares]
    low, high = scale or (min(means), max(means))
    return "".join(height(mean, low, high) for mean in means)


def percent(fraction: float | None) -> str:
    """Rounded down, so that 100% means done."""
    return "" if fraction is None else f"{int(fraction * 100 + 1e-9)}%"


def count_of(done: float, total: float | None, unit: str) -> str:
    """`302/560`, `412 MB/5.0 GB`."""
    if unit == "%":
        return f"{done:g}%"
    return units.amount(done, unit) + (f"/{units.amount(total, unit)}" if total else "")


def tally(done: float, total: float | None, unit: str) -> str:
    """`302/560 tensors`, where the log says what it counts."""
    noun = "" if unit in WORDLESS_UNITS else unit if (total or done) == 1 else _plural(unit)
    return f"{count_of(done, total, unit)} {noun}".strip()


def speed(per_second: float | None, unit: str) -> str | None:
    """`13.7 tensors/s`, `3.0 s/tensor`, `46m 25s/epoch`."""
    if not per_second:
        return None
    if unit != "B" and 0 < per_second < 1 / _WORTH_MINUTES:
        return f"{units.duration(1 / per_second)}/{unit}"
    return units.rate(per_second, _plural(unit) if per_second >= 1 else unit)


def _plural(unit: str) -> str:
    return f"{unit}s" if unit in _NOUNS else "batches" if unit == "batch" else unit


def time_left(seconds: float | None) -> str | None:
    return None if seconds is None else f"~{units.roughly(seconds)} left"
