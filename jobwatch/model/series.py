"""A curve of bounded size."""

import math
from dataclasses import dataclass, field

from jobwatch.model import caps

Point = tuple[float, float]


@dataclass
class Series:
    """Values over steps. A long one is thinned to the lowest and highest of each stretch."""

    count: int = 0
    last: float | None = None
    low: float | None = None
    high: float | None = None
    _points: list[Point] = field(default_factory=list)
    _stretch: list[Point] = field(default_factory=list)
    _stretch_count: int = 0
    _stretch_length: int = 2
    _newest: Point | None = None

    def add(self, x: float, y: float) -> None:
        self.count += 1
        if not math.isfinite(y):
            self.last = math.nan if math.isnan(y) else y
            return
        self.last = y
        if self.low is None or y < self.low:
            self.low = y
        if self.high is None or y > self.high:
            self.high = y
        point = self._newest = (x, y)
        stretch = self._stretch
        if not stretch:
            stretch += (point, point)
        elif y < stretch[0][1]:
            stretch[0] = point
        elif y >= stretch[1][1]:
            stretch[1] = point
        self._stretch_count += 1
        if self._stretch_count >= self._stretch_length:
            self._close_stretch()

    def points(self) -> list[Point]:
        """The finite values that were kept, oldest first, ending with the newest."""
        if not self._stretch or self._newest is None:
            kept = list(self._points)
        else:
            kept = self._points + sorted(set(self._stretch))
        if self._newest and kept[-1] != self._newest:
            kept.append(self._newest)
        return kept

    def _close_stretch(self) -> None:
        self._points += sorted(self._stretch)
        self._stretch = []
        self._stretch_count = 0
        if len(self._points) >= caps.SERIES_POINTS:
            groups = (self._points[at : at + 4] for at in range(0, len(self._points), 4))
            self._points = [point for group in groups for point in _extremes(group)]
            self._stretch_length *= 2


def _extremes(points: list[Point]) -> list[Point]:
    by_height = sorted(points, key=lambda point: point[1])
    return sorted((by_height[0], by_height[-1]))
