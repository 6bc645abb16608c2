"""All that the widgets of one job draw from."""

from dataclasses import replace
from typing import NamedTuple

from jobwatch.analysis.progress import MainProgress
from jobwatch.analysis.status import Status
from jobwatch.model.bars import Bar
from jobwatch.model.view import View


class Scene(NamedTuple):
    view: View
    status: Status
    now: float

    def differs_only_in_time_from(self, other: "Scene") -> bool:
        mine, theirs = (
            replace(scene.status, quiet_seconds=None, elapsed=None, seconds_to_limit=None)
            for scene in (self, other)
        )
        return self.view is other.view and mine == theirs

    def progress_of(self, *labels: str | None) -> MainProgress | None:
        """The main activity, if its label begins with one of these."""
        progress, wanted = self.status.progress, tuple(filter(None, labels))
        return progress if progress and progress.label.startswith(wanted) else None

    @property
    def training_progress(self) -> MainProgress | None:
        return self.progress_of("training", "epoch ")

    def is_part_of_training(self, bar: Bar) -> bool:
        """An evaluation draws a bar without a name, which comes and goes between the steps."""
        job = self.view.job
        if bar.frame.label or not job.training.began or bar.began <= job.training.began:
            return False
        return bool(self.training_progress) or bar.finished or bar is not job.bars.items.newest()
