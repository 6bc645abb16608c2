"""The loss chart."""

import math
from collections.abc import Sequence

from rich.text import Text

from jobwatch import units
from jobwatch.model.series import Point
from jobwatch.report.drawing import text

Curve = tuple[Sequence[Point], str, str]
"""Points, their marker (`braille` or a character) and their colour."""

_LARGEST = 1e100


def chart(curves: Sequence[Curve], width: int, height: int, log_scale: bool) -> list[Text]:
    import plotext  # 50 ms that a log without a loss need not pay

    plotext.clear_figure()
    plotext.limit_size(False, False)
    plotext.plot_size(width, height)
    plotext.theme("clear")
    plotext.frame(False)
    plotext.xaxes(True, False)
    plotext.yaxes(True, False)
    drawn: list[Point] = []
    for points, marker, colour in curves:
        usable = [(x, y) for x, y in points if abs(y) < _LARGEST and (y > 0 or not log_scale)]
        if scaled := [(x, math.log10(y) if log_scale else y) for x, y in usable]:
            draw = plotext.plot if marker == "braille" else plotext.scatter
            draw(*zip(*scaled, strict=True), marker=marker, color=colour)
            drawn += scaled
    if not drawn:
        return []
    xs, ys = zip(*drawn, strict=True)
    steps = sorted({round(x) for x in _ticks(min(xs), max(xs), max(width // 18, 2))})
    plotext.xticks(steps, [units.number(step) for step in steps])
    levels = _ticks(min(ys), max(ys), min(max(height // 3, 2), 5))
    labels = [f"{10**level if log_scale else level:.3g}".rjust(5) for level in levels]
    plotext.yticks(levels, labels)
    return [text(line) for line in Text.from_ansi(plotext.build()).split("\n")]


def _ticks(low: float, high: float, count: int) -> list[float]:
    return sorted({low + (high - low) * number / (count - 1) for number in range(count)})
