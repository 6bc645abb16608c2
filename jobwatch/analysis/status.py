"""The answer: the text's evidence, joined with the source's and the clock's."""

from dataclasses import dataclass
from typing import Literal

from jobwatch.analysis.progress import MainProgress, main_progress
from jobwatch.analysis.trouble import trouble
from jobwatch.model.alerts import Alert
from jobwatch.model.verdict import Cause, Outcome
from jobwatch.model.view import View

Activity = Literal["waiting", "loading", "running", "stalled", "quiet", "ended"]
"""`quiet` is long silent with no sign that anything still runs: yesterday's log."""


@dataclass(frozen=True)
class Status:
    outcome: Outcome
    cause: Cause | None
    activity: Activity
    detail: str | None = None
    """The evidence for the activity: `quiet for 14m; usually every 3s`, `pending: Priority`."""
    quiet_seconds: float | None = None
    elapsed: float | None = None
    progress: MainProgress | None = None
    seconds_left: float | None = None
    """None once the job has ended or stopped moving."""
    seconds_to_limit: float | None = None
    alerts: tuple[Alert, ...] = ()
    """Present trouble first, then what the log warned of."""
    troubles: int = 0
    """How many of `alerts`, from the first, are present trouble."""

    @property
    def state(self) -> str:
        """One word: the outcome where there is one, else the activity."""
        return self.activity if self.outcome == "unfinished" else self.outcome


def assess(view: View, now: float) -> Status:
    verdict, progress, troubles = view.job.verdict, main_progress(view), trouble(view)
    modified = view.source.modified
    return Status(
        verdict.outcome,
        verdict.cause,
        "ended" if view.source.ended else "running",
        quiet_seconds=None if modified is None else max(now - modified, 0),
        progress=progress,
        seconds_left=progress.seconds_left if progress else None,
        alerts=(*troubles, *view.job.alerts.items.values()),
        troubles=len(troubles),
    )
