"""Which parts a job's report has, whatever it is written in."""

import time
from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from jobwatch import lazy_re as re
from jobwatch.analysis.history import Happening
from jobwatch.analysis.history.entry import unit_of
from jobwatch.follow.live.fleet import Report
from jobwatch.follow.log.excerpt import Excerpt
from jobwatch.model.settings import Setting
from jobwatch.model.view import View
from jobwatch.report import digests, figures, headline, history, job_rows, ranks, results, why
from jobwatch.report.bar_roles import other_bars
from jobwatch.report.drawing import joined, percent, text
from jobwatch.report.handover.blocks import (
    Block,
    Chart,
    Charts,
    Code,
    Facts,
    Grid,
    HeatMap,
    Outline,
    Part,
)
from jobwatch.report.series import series_of
from jobwatch.report.table import Table
from jobwatch.report.text import verdict_rows
from jobwatch.report.ticks import LARGEST
from jobwatch.verdict.status import Status

_MOST_ROWS = 40
_MOST_LINES = 12
_MOST_CHARTS = 7
_MOST_MAPS = 4
_LOSSES = ("loss", "validation_loss")
_SHOWN_OR_DULL = re.compile(
    r"(?i)(?:(?:train|val|valid|eval)[_/ ]?)?loss|epoch|step|eval_(?:runtime|\w+_per_second)"
)
_TELLING_PACKAGES = (
    *("python", "cuda", "nccl", "torch", "jax", "tensorflow", "transformers", "accelerate"),
    *("deepspeed", "lightning", "vllm", "triton", "flash-attn", "bitsandbytes", "peft", "numpy"),
)


def outline(
    view: View, status: Status, excerpt: Excerpt | None, *, with_reasons: bool = False
) -> Outline:
    job, found = view.job, results.listed(view.job, status)
    told = status.history
    runs = list(job.quantizations.runs.values())
    verdict = [(label, value.plain) for label, value in verdict_rows(view, status)]
    stalled = [line.plain for line in ranks.while_stalled(status)]
    reasons = why.reasons(status.verdict) if with_reasons else []
    grounds = [(label, row.plain) for each in reasons for label, row in why.rows(view, each)]
    shown = results.foremost(found, _MOST_ROWS)
    parts = [
        Part("", [Facts([*verdict, *_overview(view, status)])]),
        Part(excerpt.title if excerpt else "", [Code(excerpt.lines if excerpt else [])]),
        Part("Why", [Facts(grounds)]),
        Part("Each rank's last line", [Code(stalled)]),
        Part("Results", [_grid(results.table(shown, found)), _more(len(found) - len(shown))]),
        Part("Curves", [Charts(list(_charts(view, status))[:_MOST_CHARTS])]),
        Part("Layers", [HeatMap(run) for run in runs[-_MOST_MAPS:] if run.layers]),
        Part("History", list(_history(view, status)) if told.eventful or told.checkpoint else []),
        Part("Alerts", [_listed(map(digests.alert, status.alerts))]),
        Part("Stages", [_listed(digests.stage(each, 200, status.over) for each in status.stages)]),
        Part("Figures", [Code(_figures(view, status))], folded=True),
        Part("Versions", [_named(job.settings.versions, "package", "version")], folded=True),
        Part("Settings", [_named(job.settings.items, "name", "value")], folded=True),
    ]
    timing = headline.how_long(view, status, time.time()).plain
    filled = [part._replace(blocks=list(filter(_has_content, part.blocks))) for part in parts]
    return Outline(status.state, headline.name(view), timing, [p for p in filled if p.blocks])


def roll_call(reports: Sequence[Report]) -> Grid:
    rows = [
        [
            report.status.state,
            headline.name(report.view),
            percent(report.status.progress.fraction if report.status.progress else None),
            text(job_rows.story(report)).plain,
        ]
        for report in reports
    ]
    return Grid(["state", "job", "done", "activity or cause"], rows, frozenset([2]))


def _has_content(block: Block) -> bool:
    return bool(block.rows if isinstance(block, Grid) else block[0])


def _overview(view: View, status: Status) -> Iterator[tuple[str, str]]:
    job, scheduler = view.job, view.source.scheduler
    versions = {
        name.lower().replace("_", "-"): v.value for name, v in job.settings.versions.items()
    }
    runs = list(job.quantizations.runs.values())[-_MOST_LINES:]
    rows = [
        ("Nodes", text(scheduler.nodes if scheduler else None)),
        ("Training", digests.training(job.training)),
        *((run.title, digests.quantization(run)) for run in runs),
        *(("Progress", digests.bar(bar)) for bar in other_bars(job, status)[-1:]),
        ("Downloads", digests.downloads(job.downloads)),
        ("GPUs", digests.gpus(job.gpus.items.values())),
        ("Ran on", joined(*(f"{n} {versions[n]}" for n in _TELLING_PACKAGES if n in versions))),
    ]
    return ((label, value.plain) for label, value in rows if value)


def _history(view: View, status: Status) -> Iterator[Block]:
    told = status.history
    grid = _grid(history.table(told, view.job.training))
    earlier = told.left_out + max(len(grid.rows) - _MOST_ROWS, 0)
    yield grid._replace(rows=grid.rows[-_MOST_ROWS:])
    if said := joined(history.cost(told), f"{earlier:,} earlier events" if earlier else None):
        yield Facts([("", said.plain)])


def _charts(view: View, status: Status) -> Iterator[Chart]:
    drawable = (
        (name, [(x, y) for x, y in points if abs(y) < LARGEST])
        for name, points in series_of(view.job).items()
    )
    series = {name: points for name, points in drawable if len(points) > 1}
    unit, events = unit_of(view.job.training), status.history.events
    marks = tuple(each.x for each in events if each.kind is Happening.RESUMED and each.x)
    if losses := {name.replace("_", " "): series.pop(name) for name in _LOSSES if name in series}:
        yield Chart(losses, unit, marks)
    for name, points in series.items():
        if len({y for _, y in points}) > 1 and not _SHOWN_OR_DULL.fullmatch(name):
            yield Chart({name: points}, unit, marks)


def _figures(view: View, status: Status) -> list[str]:
    listed = figures.measured(view.job.metrics, besides=results.listed(view.job, status))
    listed = listed[:_MOST_ROWS]
    return [line.plain.rstrip() for line in figures.grid(listed, 70, len(listed))] if listed else []


def _grid(table: Table) -> Grid:
    """Without the columns that are empty."""
    rows = [[text(cell).plain.strip() for cell in row] for row in table.rows]
    used = [n for n in range(len(table.columns)) if any(row[n] for row in rows)]
    return Grid(
        [table.columns[n].heading for n in used],
        [[row[n] for n in used] for row in rows],
        frozenset(at for at, n in enumerate(used) if table.columns[n].right),
    )


def _named(held: dict[str, Setting], *headings: str) -> Grid:
    return Grid([*headings], [[name, each.value] for name, each in sorted(held.items())])


def _listed(lines: Iterable[Text]) -> Facts:
    rows = [("", " ".join(line.plain.split())) for line in lines]
    return Facts([*rows[:_MOST_LINES], *_more(len(rows) - _MOST_LINES).rows])


def _more(count: int) -> Facts:
    return Facts([("", f"and {count:,} more")] if count > 0 else [])
