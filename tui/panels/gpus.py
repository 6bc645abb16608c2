"""The GPUs at their last sample, grouped by node."""

import math
from itertools import groupby
from typing import NamedTuple

from rich.text import Text

from jobwatch import units
from jobwatch.analysis.age import Age, age_of
from jobwatch.model.gpus import Gpu, GpuSampled
from jobwatch.report import digests, palette
from jobwatch.report.drawing import Piece, gauge, joined, shortened, sparkline, text
from jobwatch.report.table import Column, Table, side_by_side
from jobwatch.tui.arrangement import Rows
from jobwatch.tui.panels.panel import Listing, Panel
from jobwatch.tui.scene import Scene

_COLUMNS = (
    Column("GPU", right=True),
    Column("util"),
    Column("memory"),
    Column("temp", right=True),
    Column("power", right=True, optional=True),
    Column(optional=True),
    Column("util history", optional=True),
)
_SIDE_BY_SIDE_WIDTH = 37
_LIVE_SECONDS = 15
_BEST_ROWS = 18


class _Data(NamedTuple):
    gpus: list[Gpu]
    age: str


class GpusPanel(Panel[_Data]):
    TITLE = "GPUs"
    PRIORITY = 1

    def pick(self, scene: Scene) -> _Data | None:
        view, _, now = scene
        if not (gpus := list(view.job.gpus.items.values())):
            return None
        nodes = {node: number for number, node in enumerate(dict.fromkeys(g.node for g in gpus))}
        gpus.sort(key=lambda gpu: (nodes[gpu.node], gpu.sample.index))
        place = max((gpu.place for gpu in gpus), key=lambda place: place.offset)
        sampled = view.gpus_sampled
        age = age_of(view, place, now) if sampled is None else Age(now - sampled)
        if sampled is not None and age and age.seconds < _LIVE_SECONDS:
            return _Data(gpus, "live")
        if age is None:
            return _Data(gpus, f"as of line {place.line:,}")
        return _Data(gpus, f"as of {'over ' * age.at_least}{units.roughly(age.seconds)} ago")

    def wants(self, data: _Data, width: int) -> Rows:
        rows = len(data.gpus) + len({gpu.node for gpu in data.gpus})
        packed = math.ceil(rows / _columns(width))
        least, best = (rows if rows <= unpacked else packed for unpacked in (5, 9))
        return Rows(min(least, 9), min(best, _BEST_ROWS), best)

    def captions(self, data: _Data) -> tuple[Piece, Piece]:
        return digests.gpu_kinds(data.gpus), data.age

    def body(self, data: _Data, width: int, height: int) -> list[Text]:
        rows = len(data.gpus) + len({gpu.node for gpu in data.gpus})
        columns = min(math.ceil(rows / max(height, 1)), _columns(width))
        each = (width + 2) // columns - 2
        table = Table(_COLUMNS, _grouped_rows(data.gpus, compact=columns > 1), headed=False)
        height = min(max(height, 1), math.ceil(rows / columns))
        cells = [table.row(number, each) for number in range(min(rows, height * columns))]
        if rows > len(cells):
            cells[-1] = text(("more: enter lists them all", palette.FAINT))
        return side_by_side([cells[top : top + height] for top in range(0, len(cells), height)], 2)

    def digest(self, data: _Data, width: int) -> Text:
        age = text((data.age, palette.FAINT))
        full = joined(digests.gpus(data.gpus), age)
        return full if full.cell_len <= width else joined(digests.gpu_kinds(data.gpus), age)

    def details(self, data: _Data) -> Listing:
        columns = (Column("node", shrinks=True), *_COLUMNS, Column("name", optional=True))
        rows = [[gpu.node, *_row(gpu, False), gpu.sample.name] for gpu in data.gpus]
        places = [] if data.age == "live" else [gpu.place for gpu in data.gpus]
        return Listing(self.titled(data.age), Table(columns, rows), places)


def _columns(width: int) -> int:
    return max((width + 2) // (_SIDE_BY_SIDE_WIDTH + 2), 1)


def _grouped_rows(gpus: list[Gpu], compact: bool) -> list[list[Piece]]:
    """Each node has a row of headings, led by its name."""
    body = [_row(gpu, compact) for gpu in gpus]
    used = [any(row[number] for row in body) for number in range(len(_COLUMNS))]
    headings: list[Piece] = [
        (column.heading, palette.FAINT) if use else None
        for column, use in zip(_COLUMNS, used, strict=True)
    ]
    rows: list[list[Piece]] = []
    for node, members in groupby(zip(gpus, body, strict=True), lambda pair: pair[0].node):
        name = (shortened(node, 7 if compact else 16), palette.STRONG) if node else headings[0]
        rows += [[name, *headings[1:]], *(row for _, row in members)]
    return rows


def _row(gpu: Gpu, compact: bool) -> list[Piece]:
    sample, cells = gpu.sample, 4 if compact else 10
    util, heat = sample.util_percent, sample.temperature_c
    history = sparkline(gpu.util_history[-16:], 16, (0, 100))
    return [
        (f"✗ {sample.index}", palette.BAD) if sample.faulty else str(sample.index),
        None if util is None else text(gauge(util / 100, cells), f" {util:3.0f}%"),
        _memory(sample, cells, compact),
        None if heat is None else (f"{heat:.0f}°C", palette.BAD if heat >= 85 else ""),
        _power(sample),
        ("fault", palette.BAD) if sample.faulty else None,
        (history, palette.ACTIVE) if any(gpu.util_history) else None,
    ]


def _memory(sample: GpuSampled, cells: int, compact: bool) -> Piece:
    fraction, used, total = sample.memory_fraction, sample.memory_used_mib, sample.memory_total_mib
    if fraction is None:
        return None if used is None else f"{used / 1024:.1f} GiB"
    colour = palette.BAD if fraction > 0.95 else palette.CAUTION if fraction > 0.85 else ""
    amount = f"{fraction:4.0%}"
    if not compact and used is not None and total:
        amount = f"{used / 1024:5.1f}/{total / 1024:.1f} GiB"
    return text(gauge(fraction, cells, colour or palette.ACTIVE), " ", amount)


def _power(sample: GpuSampled) -> str | None:
    if sample.power_w is None:
        return None
    limit = f"/{sample.power_limit_w:.0f}" if sample.power_limit_w else ""
    return f"{sample.power_w:.0f}{limit} W"
