"""Shares the screen between panels. A pure function of what they want and how much there is."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.geometry import Region

_TWO_COLUMNS_FROM = 140
_BORDER = 2
FOLDED = 1
FOREMOST = 1
"""Panels up to this priority get all the rows they want before any other is unfolded."""


class Claim(NamedTuple):
    least: int
    """The fewest rows, inside the border, in which the panel is worth more than its one line.

    With 0, that line says it all.
    """
    most: int
    priority: int
    """Lower is served first."""


def column_width(width: int, panels: int) -> int:
    return width // 2 if width >= _TWO_COLUMNS_FROM and panels > 1 else width


def arrange(claims: Sequence[Claim], width: int, height: int) -> list[Region]:
    """A region for each claim, in their order. One without room has no height."""
    left_width = column_width(width, len(claims))
    if left_width == width:
        return _stack(_share(claims, height), 0, width)

    def taller_side(split: int) -> int:
        sides = (claims[:split], claims[split:])
        return max(sum(claim.most + _BORDER for claim in side) for side in sides)

    split = min(range(1, len(claims)), key=taller_side)
    left, right = _share(claims[:split], height), _share(claims[split:], height)
    _level(*sorted((left, right), key=sum))
    return _stack(left, 0, left_width) + _stack(right, left_width, width - left_width)


def _share(claims: Sequence[Claim], room: int) -> list[int]:
    order = sorted(range(len(claims)), key=lambda number: claims[number].priority)
    heights = [0] * len(claims)
    for number in order[: max(room, 0)]:
        heights[number] = FOLDED

    def unfold(numbers: list[int]) -> None:
        for number in numbers:
            least = claims[number].least
            if least and sum(heights) - heights[number] + least + _BORDER <= room:
                heights[number] = least + _BORDER

    def grow(numbers: list[int]) -> None:
        for number in numbers:
            if heights[number] > FOLDED:
                spare = room - sum(heights)
                heights[number] = min(claims[number].most + _BORDER, heights[number] + spare)

    foremost = [number for number in order if claims[number].priority <= FOREMOST]
    for numbers in (foremost, order[len(foremost) :]):
        unfold(numbers)
        grow(numbers)
    return heights


def _level(shorter: list[int], taller: list[int]) -> None:
    """Both columns end on one row: the shorter one's largest panel takes up the slack."""
    largest = shorter.index(max(shorter))
    if shorter[largest] > FOLDED:
        shorter[largest] += sum(taller) - sum(shorter)


def _stack(heights: list[int], x: int, width: int) -> list[Region]:
    return [Region(x, sum(heights[:n]), width, height) for n, height in enumerate(heights)]
