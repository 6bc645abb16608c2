"""The answer in one line, and the card that says why a job died."""

import time

from rich.text import Text

from jobwatch import units
from jobwatch.analysis import causes
from jobwatch.analysis.progress import MainProgress
from jobwatch.analysis.status import Status
from jobwatch.model.verdict import Cause, GpuMemory
from jobwatch.model.view import View
from jobwatch.report import palette
from jobwatch.report.drawing import count_of, joined, percent, text, time_left

_WORTH_A_CLOCK_TIME = 600
_WORTH_AN_AGE = 60


def state(status: Status) -> Text:
    symbol, colour = palette.STATES[status.state]
    return text(f"{symbol} {status.state}", style=f"{palette.STRONG} {colour}")


def how_far(progress: MainProgress) -> str:
    """`training 120/5,000`."""
    return f"{progress.label} {count_of(progress.done, progress.total, progress.unit)}".strip()


def how_long(view: View, status: Status, now: float) -> Text:
    progress, left, quiet = status.progress, status.seconds_left, status.quiet_seconds
    live = not (view.rewound or view.source.recorded)
    unfinished = status.outcome == "unfinished"
    limit = status.seconds_to_limit
    return joined(
        (percent(progress.fraction), palette.STRONG)
        if progress and progress.fraction is not None and unfinished
        else None,
        units.duration(status.elapsed) if status.elapsed else None,
        time_left(left),
        _end_time(now, left) if live and left and left > _WORTH_A_CLOCK_TIME else None,
        None if limit is None else f"limit in {units.roughly(limit)}",
        (f"last write {units.roughly(quiet)} ago", palette.FAINT)
        if live and quiet and quiet > _WORTH_AN_AGE and status.activity != "stalled"
        else None,
    )


def _end_time(now: float, left: float) -> str:
    layout = "%H:%M" if left < 20 * 3600 else "%a %H:%M" if left < 6 * 86400 else "%b %d"
    return f"ends ~{time.strftime(layout, time.localtime(now + min(left, 1e9)))}"


def cause_title(cause: Cause) -> Text:
    return joined(
        (causes.title(cause.kind), f"{palette.STRONG} {palette.BAD}"),
        None if cause.rank is None else f"rank {cause.rank}",
        cause.node,
    )


def cause_facts(view: View, status: Status, cause: Cause) -> list[tuple[str, Text]]:
    """What the card says below the log's own line, as labels and values."""
    progress, checkpoint = status.progress, view.job.verdict.checkpoint
    others = cause.other_ranks
    facts = {
        "where": joined(
            cause.frame,
            f"{units.counted(others, 'other rank')} said the same" if others else None,
        ),
        "memory": _memory(cause.memory) if cause.memory else None,
        "got to": joined(
            how_far(progress) if progress else None,
            percent(progress.fraction) if progress else None,
            checkpoint and f"last checkpoint {checkpoint}",
        ),
        "try": text(cause.advice),
    }
    return [(label, value) for label, value in facts.items() if value]


def _memory(memory: GpuMemory) -> Text:
    figures = {"asked for": memory.asked, "free": memory.free, "total": memory.total}
    return joined(*(f"{k} {units.memory(v)}" for k, v in figures.items() if v is not None))
