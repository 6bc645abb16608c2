"""The GPUs at their last sample, grouped by node."""

import math
from itertools import groupby, islice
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
_FULL_WIDTH = 70
_LIVE_SECONDS = 15
_NODE_ROWS = 9  # eight GPUs and their headings
_BEST_ROWS = 18
_MOST_ROWS = 45

_Block = list[Gpu]


class _Data(NamedTuple):
    gpus: list[Gpu]
    age: str


class GpusPanel(Panel[_Data]):
    TITLE = "GPUs"
    PRIORITY = 1

    def pick(self, scene: Scene) -> _Data | None:
        view, now = scene.view, scene.now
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
        """At best each node is in one piece; at least all GPUs are there."""
        nodes = _by_node(data.gpus)
        stacked, tallest = len(data.gpus) + len(nodes), max(map(len, nodes)) + 1
        heights = range(2, min(stacked, _MOST_ROWS) + 1)
        fitting = [rows for rows in heights if len(_packed(nodes, rows)) <= _columns(width)]
        fitting = fitting or [_MOST_ROWS]
        whole = next((rows for rows in fitting if rows >= min(tallest, _NODE_ROWS)), fitting[-1])
        least = (
            stacked if stacked <= 5 else min(fitting[0], _NODE_ROWS if _columns(width) > 1 else 4)
        )
        return Rows(least, stacked if stacked <= _NODE_ROWS else min(whole, _BEST_ROWS), whole)

    def captions(self, data: _Data) -> tuple[Piece, Piece]:
        return digests.gpu_kinds(data.gpus), data.age

    def body(self, data: _Data, width: int, height: int) -> list[Text]:
        packed = _packed(_by_node(data.gpus), max(height, 2))
        columns = packed[: _columns(width)]
        each = (width + 2) // len(columns) - 2
        compact = len(columns) > 1 and each < _FULL_WIDTH
        rows = _headed_rows([block for column in columns for block in column], compact)
        gap = 2 if compact or len(columns) == 1 else 6
        lines = iter(Table(_COLUMNS, rows, headed=False).lines(each + 2 - gap))
        drawn = [list(islice(lines, len(column) + sum(map(len, column)))) for column in columns]
        if len(packed) > len(columns):
            drawn[-1][height - 1 :] = [text(("more: enter lists them all", palette.FAINT))]
        return side_by_side(drawn, gap)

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


def _by_node(gpus: list[Gpu]) -> list[_Block]:
    return [list(members) for _, members in groupby(gpus, lambda gpu: gpu.node)]


def _packed(nodes: list[_Block], height: int) -> list[list[_Block]]:
    """Columns of blocks, each under a row of headings. A node too tall is cut into equal blocks."""
    columns: list[list[_Block]] = []
    room = 0
    for node in nodes:
        size = math.ceil(len(node) / math.ceil(len(node) / (height - 1)))
        for block in (node[first : first + size] for first in range(0, len(node), size)):
            if len(block) >= room:
                columns.append([])
                room = height
            columns[-1].append(block)
            room -= len(block) + 1
    return columns


def _headed_rows(blocks: list[_Block], compact: bool) -> list[list[Piece]]:
    """Each block has a row of headings, led by its node's name."""
    bodies = [[_row(gpu, compact) for gpu in block] for block in blocks]
    headings: list[Piece] = [
        (column.heading, palette.FAINT) if any(row[n] for body in bodies for row in body) else None
        for n, column in enumerate(_COLUMNS)
    ]
    rows: list[list[Piece]] = []
    for block, body in zip(blocks, bodies, strict=True):
        node = block[0].node
        name = (shortened(node, 7 if compact else 16), palette.STRONG) if node else headings[0]
        rows += [[name, *headings[1:]], *body]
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
        (history, palette.ACTIVE) if history and any(gpu.util_history) else None,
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
