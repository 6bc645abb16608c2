"""How often a source is looked at, and how often the screen is told."""

FRAME_SECONDS = 1 / 3
"""After a pause news is shown at once; while it keeps coming, this often."""


def poll_interval(idle_seconds: float) -> float:
    """Each poll costs a shared file system a round trip, so an idle log is asked less often."""
    return min(max(idle_seconds / 20, 0.25), 5.0)
