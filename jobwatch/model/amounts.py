"""Keeps what can be no size, count or duration out of the Job."""

_LARGEST = 1e18


def plausible(amount: float | None) -> float | None:
    """None for a negative, non-finite or absurd amount: a wrong number is worse than none."""
    return amount if amount is not None and 0 <= amount < _LARGEST else None
