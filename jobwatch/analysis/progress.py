"""The main activity, and the time that it has left."""

from dataclasses import dataclass

from jobwatch.model.place import Place
from jobwatch.model.view import View


@dataclass(frozen=True)
class MainProgress:
    label: str
    done: float
    total: float | None
    unit: str
    place: Place
    fraction: float | None = None
    """Of the whole activity, through nested bars and epochs."""
    rate: float | None = None
    """Recent `unit`s per second."""
    seconds_left: float | None = None
    """An estimate, as of `place`."""


def main_progress(view: View) -> MainProgress | None:
    bar = view.job.bars.items.newest()
    if bar is None:
        return None
    frame = bar.frame
    return MainProgress(
        *(frame.label, bar.done, frame.total, frame.unit, bar.place),
        *(bar.fraction, frame.rate, frame.remaining),
    )
