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

STEPS = {
    "running": ("▸", ACTIVE),
    "done": ("✓", GOOD),
    "cached": ("=", FAINT),
    "failed": ("✗", BAD),
}
LEVELS = {"warning": ("!", CAUTION), "error": ("✗", BAD)}
