"""Colours with fixed meanings, and the symbols that say the same without colour.

They are the terminal's own 16, so they suit any background that the user chose.
"""

GOOD = "green"
ACTIVE = "cyan"
CAUTION = "yellow"
BAD = "red"
SECOND = "magenta"
"""The second curve of a chart."""
FAINT = "dim"
STRONG = "bold"

STATES = {
    "failed": ("✗", BAD),
    "stalled": ("!", CAUTION),
    "cancelled": ("⊘", CAUTION),
    "running": ("●", ACTIVE),
    "loading": ("…", ACTIVE),
    "waiting": ("○", FAINT),
    "quiet": ("○", FAINT),
    "ended": ("■", FAINT),
    "succeeded": ("✓", GOOD),
}
"""A job's states, the most pressing first."""

_STEPS = {
    "running": ("▸", ACTIVE),
    "done": ("✓", GOOD),
    "cached": ("=", FAINT),
    "failed": ("✗", BAD),
}
LEFT_OPEN = ("?", FAINT)
LEVELS = {"warning": ("!", CAUTION), "error": ("✗", BAD)}


def step(state: str, over: bool = False) -> tuple[str, str]:
    """The symbol of a stage, file or run. Nothing is running in a job that is `over`."""
    return LEFT_OPEN if over and state == "running" else _STEPS[state]
