"""All that the widgets of one job draw from."""

from typing import NamedTuple

from jobwatch.analysis.progress import MainProgress
from jobwatch.analysis.status import Status
from jobwatch.model.place import Place
from jobwatch.model.view import View


class Scene(NamedTuple):
    view: View
    status: Status
    now: float

    def progress_since(self, began: Place) -> MainProgress | None:
        """The main activity, if it has moved since that place."""
        progress = self.status.progress
        return progress if progress and progress.place.offset >= began.offset else None
