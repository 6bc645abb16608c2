"""How long the job has run."""

from jobwatch.analysis.progress import MainProgress
from jobwatch.model.place import Place
from jobwatch.model.view import View

_LONGEST_HEADING = 200


def elapsed(view: View, progress: MainProgress | None, now: float, *, going: bool) -> float | None:
    """By the scheduler; else by the longest of the spans that the log is known to cover."""
    scheduler, arrivals = view.source.scheduler, view.arrivals
    if scheduler and scheduler.queued:
        return None
    if scheduler and scheduler.started and not view.rewound:
        until = (scheduler.ended or view.source.modified) if scheduler.final else now
        return None if until is None else max(until - scheduler.started, 0)
    clocks = view.job.clocks
    if clocks.ran_until and not _went_on_after(view, progress, clocks.ran_until):
        return clocks.ran_for
    spans = [sum(stage.seconds or 0 for stage in view.job.stages.items.values())]
    spans += view.job.training.clock.seconds, clocks.trained_for
    if progress and progress.elapsed:
        spans.append(progress.elapsed)
    if view.first_stamp is not None and view.last_stamp is not None:
        spans.append(max(view.last_stamp, clocks.killed_at or 0) - view.first_stamp)
    else:
        spans.append(view.loose_span)
    if arrivals.times and not arrivals.start:
        until = now if going and view.live else arrivals.times[-1]
        spans.append(until - arrivals.times[0])
    longest = max(spans)
    if longest <= 0:
        return None
    # Any other bar is too small a part of the job to give its time, but the job is no shorter.
    return max([longest, *(bar.frame.elapsed or 0 for bar in view.job.bars.items.values())])


def _went_on_after(view: View, progress: MainProgress | None, report: Place) -> bool:
    """Whether a rerun is being appended. LSF may also put its report above the job's output."""
    began = view.job.training.began or (progress.place if progress else None)
    if began is None or began < report:
        return False
    return report.line > _LONGEST_HEADING
