"""All that the widgets of one job draw from."""

from typing import NamedTuple

from jobwatch.analysis.progress import MainProgress
from jobwatch.analysis.status import Status
from jobwatch.model.view import View


class Scene(NamedTuple):
    view: View
    status: Status
    now: float

    def progress_of(self, *labels: str | None) -> MainProgress | None:
        """The main activity, if its label begins with one of these."""
        progress, wanted = self.status.progress, tuple(filter(None, labels))
        return progress if progress and progress.label.startswith(wanted) else None
