"""The short report of `jobwatch summary`."""

import io
import time
from collections.abc import Iterator, Sequence
from typing import TextIO

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from jobwatch.analysis.results import Result
from jobwatch.follow.live.fleet import Report
from jobwatch.model.job import Job
from jobwatch.model.view import View
from jobwatch.natural_order import natural_order
from jobwatch.report import (
    digests,
    figures,
    headline,
    history,
    job_rows,
    palette,
    ranks,
    results,
    settings,
    why,
)
from jobwatch.report.bar_roles import other_bars
from jobwatch.report.console import console_for, show
from jobwatch.report.drawing import fitted, joined, text
from jobwatch.report.table import Table
from jobwatch.secrets import masked
from jobwatch.verdict.status import Status

_LABEL_WIDTH = 12
_MOST_STAGES = 12
_MOST_EVENTS = 20
_MOST_FIGURES = 16
_MOST_RESULTS = 12
_MOST_RUNS = 8
_MOST_OTHERS = 5


def print_report(view: View, status: Status, file: TextIO | None = None) -> None:
    console = console_for(file)
    show(console, _report(view, status, console.width))


def print_reasons(view: View, status: Status) -> None:
    rows = [row for reason in why.reasons(status.verdict) for row in why.rows(view, reason)]
    show(console_for(), Padding(_grid(rows), (1, 0, 0, 2)))


def print_table(reports: Sequence[Report]) -> None:
    """A row for each job, the most pressing first, and then the failures by cause and node."""
    console = console_for()
    ordered = sorted(reports, key=lambda r: (job_rows.urgency(r), natural_order(r.view.name)))
    table = Table(job_rows.COLUMNS, [job_rows.row(report, console.width) for report in ordered])
    tally = job_rows.counts(report.status for report in reports)
    failures = [*job_rows.failures_by_cause(ordered), *ranks.failures_by_node(ordered)]
    for line in (tally, text(), *table.lines(console.width), *failures):
        show(console, fitted(line, console.width) or Text(" "))
    for line in ranks.exclusion(ordered):
        show(console, line or Text(" "), wrap=False)


def report_as_string(view: View, status: Status) -> str:
    """The same report, to paste in a chat."""
    written = io.StringIO()
    show(Console(file=written, width=100, color_system=None), _report(view, status, 100))
    return written.getvalue()


def _report(view: View, status: Status, width: int) -> RenderableType:
    timing = headline.how_long(view, status, time.time())
    top = joined(
        headline.state(status), (masked(headline.name(view)), palette.STRONG), timing, by="  "
    )
    top.end = "\n"
    blocks = [
        [(label, _masked(value)) for label, value in rows]
        for rows in (verdict_rows(view, status), _sections(view, status, width - _LABEL_WIDTH - 4))
    ]
    return Group(top, *(Padding(_grid(rows), (1, 0, 0, 2)) for rows in blocks if rows))


def _masked(line: Text) -> Text:
    """Reports get pasted into chats and issues."""
    shown = masked(line.plain)
    return line if shown == line.plain else text(shown)


def _grid(rows: list[tuple[str, Text]]) -> Grid:
    grid = Grid.grid(padding=(0, 2))
    grid.add_column(style=palette.FAINT, width=_LABEL_WIDTH)
    grid.add_column(overflow="fold")
    for label, value in rows:
        grid.add_row(Text(label), value)
    return grid


def verdict_rows(view: View, status: Status) -> Iterator[tuple[str, Text]]:
    if cause := status.cause:
        yield "Cause", headline.cause_title(cause)
        line = None if view.source.one_line else view.line_of(cause.place)
        yield f"Line {line:,}" if line else "", text(cause.text)
        for label, value in headline.cause_facts(view, status, cause):
            yield label.capitalize(), value
    for note in (headline.caveat(view), status.detail, view.source.notice, *view.job.caps_hit()):
        if note:
            yield "Note", text(note)


def _sections(view: View, status: Status, width: int) -> Iterator[tuple[str, Text]]:
    job = view.job
    stages = [digests.stage(each, width - 12, status.over) for each in status.stages]
    runs = [digests.quantization(run) for run in job.quantizations.runs.values()]
    newest = job.quantizations.runs.newest()
    bars = [fitted(digests.bar(bar), width) for bar in other_bars(job, status)]
    alerts = [fitted(digests.alert(alert), width) for alert in status.alerts]
    found = results.listed(job, status)
    told = status.history
    worth_telling = told.eventful or told.left_out or (told.checkpoint and not status.cause)
    sections = {
        "Ranks": [fitted(line, width) for line in ranks.while_stalled(status)],
        "Results": _results(found, width),
        "Stages": _last(stages, _MOST_STAGES),
        "Downloads": [digests.downloads(job.downloads)],
        newest.title if newest else "Quantization": _last(runs, _MOST_RUNS),
        "Training": [digests.training(job.training)],
        "History": history.lines(told, job.training, width, _MOST_EVENTS) if worth_telling else [],
        "GPUs": [digests.gpus(job.gpus.items.values())],
        "Progress": _last(bars, _MOST_OTHERS),
        "Figures": _figures(job, found, width),
        "Settings": [settings.telling(job.settings, width)] if job.settings.named() else [],
        "Alerts": _first(alerts, max(_MOST_OTHERS, status.troubles)),
    }
    for label, lines in sections.items():
        for number, line in enumerate(filter(None, lines)):
            yield "" if number else label, line


def _results(found: list[Result], width: int) -> list[Text]:
    shown = results.foremost(found, _MOST_RESULTS)
    lines = results.table(shown, found, headed=False).lines(width)
    for line in lines:
        line.rstrip()
    return [*lines, _and_more(len(found) - len(shown))] if shown != found else lines


def _figures(job: Job, found: list[Result], width: int) -> list[Text]:
    listed = figures.measured(job.metrics, besides=found)
    shown, more = listed[:_MOST_FIGURES], len(listed) - _MOST_FIGURES
    lines = figures.grid(shown, width, figures.rows_needed(shown, width))
    return [*lines, _and_more(more)] if more > 0 else lines


def _first(lines: list[Text], most: int) -> list[Text]:
    more = len(lines) - most
    return [*lines[:most], _and_more(more)] if more > 1 else lines


def _and_more(count: int) -> Text:
    return text((f"and {count:,} more", palette.FAINT))


def _last(lines: list[Text], most: int) -> list[Text]:
    more = len(lines) - most
    return [text((f"{more:,} earlier", palette.FAINT)), *lines[-most:]] if more > 1 else lines
