"""`nvidia-smi --query-gpu=… --format=csv`. The user picks the columns, and may add or rename some."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.gpus import GpuSampled, node_of
from jobwatch.model.section import Capped, Event
from jobwatch.parsers.examples import shows
from jobwatch.parsers.format import KEEP_READING, Format
from jobwatch.parsers.formats.gpus.csv_columns import (
    CARD,
    HEAT,
    LIMIT,
    POWER,
    TOTAL,
    UNITS,
    USED,
    UTIL,
    Column,
    cells_of,
    inferred_columns,
    named_columns,
    unlabelled,
)
from jobwatch.parsers.formats.gpus.csv_turns import MOST_GPUS, WINDOW, Turns, seconds_of
from jobwatch.parsers.formats.gpus.monitors import PATIENCE_LINES
from jobwatch.parsers.formats.gpus.readings import reading
from jobwatch.parsers.line import Line

_MISSING = re.compile(r"\[[\w /]{1,40}\]|(?i:n/?a|nan|none|null)|ERR!|-|")
_FAULTS = ("[GPU is lost]", "[GPU requires reset]")
_INDEX = re.compile(r"(?:card|GPU ?|gpu)?(\d{1,3})")
_CARD = re.compile(CARD)
_OF_NVIDIA_SMI = re.compile(rf"{CARD}|\d{{4}}/\d\d/\d\d [\d:]{{8}}\.\d{{3}}")
_TIME = Column("time")
# With the most that each can be.
_FIGURES = {UTIL: 100, HEAT: 150, POWER: 5000, LIMIT: 5000} | dict.fromkeys(
    (USED, TOTAL, "free"), 2**40
)
_LIVE = (UTIL, USED, HEAT, POWER)
_OWN_WORDS = ("gpu", "util", "mem", "vram", "temp", "power")


class _Query(Struct):
    header: list[Column] | None
    """None where each row tells its own columns."""
    sure: bool
    """The header says that it is about GPUs. Else a row has to."""
    node: str | None
    turns: Turns
    patience: int = PATIENCE_LINES
    paused: bool = True
    """Whether the writer's last line was no row."""
    devices: list[str] = field(default_factory=list)
    """In place of an index: bus ids or UUIDs, as they first came."""
    rows: list[GpuSampled] = field(default_factory=list)
    """Those that name no device, until it is known how many GPUs take turns."""

    def columns(self, cells: list[str]) -> list[Column] | None:
        header = self.header
        if header is None:
            return inferred_columns(cells)
        if not (self.sure or any(map(_OF_NVIDIA_SMI.fullmatch, cells))):
            return None
        if len(cells) == len(header):
            # Once the job has spoken, a lone number may be its own.
            stray = len(cells) == 1 and cells[0].isdecimal() and self.patience < PATIENCE_LINES
            return None if stray else header
        # `echo "$(date),$(nvidia-smi …)"` dates only a sample's first row, and maybe not the header.
        if len(cells) == len(header) - 1 and header[0] == _TIME and len(cells) > 1:
            return header[1:]
        dated = len(cells) == len(header) + 1 and len(cells[0]) > 7 and seconds_of(cells[:1])
        return [_TIME, *header] if dated else None

    def read(self, line: Line, cells: list[str]) -> list[GpuSampled] | None:
        """None unless `cells` are a row."""
        cells = cells if self.header else unlabelled(cells)
        if not (columns := self.columns(cells)):
            return None
        row = list(zip(columns, cells, strict=True))
        gpus = sorted({column.gpu for column in columns if column.gpu is not None}) or [-1]
        samples = [sample for gpu in gpus if (sample := _sample(row, gpu))]
        if not samples:
            return None
        paused, self.paused, self.patience = self.paused, False, PATIENCE_LINES
        if (sample := samples[0]).index >= 0:
            return samples
        if device := next((cell for column, cell in row if column.fills == "device"), None):
            if device not in self.devices and len(self.devices) < MOST_GPUS:
                self.devices.append(device)
            known = device in self.devices
            return [replace(sample, index=self.devices.index(device))] if known else []
        times = [cell for column, cell in row if column == _TIME]
        seconds = seconds_of(times) if times else line.place.time
        if seconds is None and not (times or paused):
            seconds = self.turns.seconds
        figure = sample.memory_used_mib or sample.temperature_c or sample.util_percent or 0
        self.turns.note(seconds, figure, paused=paused)
        self.rows.append(sample)
        return self.flush() if len(self.rows) == WINDOW else []

    def flush(self) -> list[GpuSampled]:
        rows, self.rows = self.rows, []
        if not rows:
            return []
        # Nobody asks again and again for what never changes.
        listing = len(rows) <= MOST_GPUS and all(row.partial for row in rows)
        timed = self.turns.seconds is not None
        indexes = range(len(rows)) if listing and not timed else self.turns.indexes(len(rows))
        return [replace(row, index=index) for row, index in zip(rows, indexes, strict=True)]


class NvidiaCsv(Format):
    name = "nvidia-smi-csv"
    reads = (
        "--query-gpu in any order of columns, under its header, your own or none; rocm-smi --csv"
    )
    checked_against = "real output"
    literals = (
        *UNITS,
        *("utilization.gpu", "temperature.gpu", "memory.used", "memory.free", "memory.total"),
        *("power.draw", "power.limit", "NVIDIA ", "Tesla ", ", GPU-", ", 00000000:"),
        *(f",{word}" for own in _OWN_WORDS for word in (own, own.title(), own.upper())),
        *(", GPU Util", ", GPU_Util", ", gpu_util", ", Memory Used", ", memory_used", ", mem_used"),
        *(
            ',"GPU',
            ',"gpu',
            ";gpu",
            ";GPU",
            ", Mem Used",
            "(%),",
            "[%],",
            "_util,",
            "_gpu,",
        ),
    )
    literals_decide = True
    examples = (
        shows(
            "timestamp, index, name, utilization.gpu [%], utilization.memory [%], memory.total [MiB], "
            "memory.used [MiB], temperature.gpu, power.draw [W]\n"
            "2026/02/03 08:15:00.100, 0, NVIDIA L4, 10 %, 5 %, 23034 MiB, 400 MiB, 40, 20.00 W\n"
            "a line of the job's own\n"
            "2026/02/03 08:15:05.100, 0, NVIDIA L4, 88 %, 61 %, 23034 MiB, 19000 MiB, 66, [N/A]",
            {
                "name": "NVIDIA L4",
                "util": 88,
                "used": 19000,
                "total": 23034,
                "temp": 66,
                "power": None,
            },
        ),
        shows(
            "index, utilization.gpu [%], memory.used [MiB]\n0, 55, 1200\n1, [Unknown Error], [Not Supported]",
            {"index": 0, "util": 55, "used": 1200},
            {"index": 1, "util": None, "used": None},
        ),
        shows(
            "name, memory.total [MiB], memory.free [MiB]\nNVIDIA L4, 23034 MiB, 22000 MiB\n"
            "NVIDIA T4, 15360 MiB, 15000 MiB",
            {"index": 0, "name": "NVIDIA L4", "total": 23034, "used": None},
            {"index": 1, "name": "NVIDIA T4"},
        ),
        shows(
            "timestamp, utilization.gpu [%]\n2026/02/03 08:15:59.500, 1 %\n2026/02/03 08:15:59.504, 2 %\n"
            "2026/02/03 08:16:00.505, 3 %\n2026/02/03 08:16:00.509, 4 %",
            {"index": 0, "util": 3},
            {"index": 1, "util": 4},
        ),
        shows("utilization.gpu [%]" + "".join(f"\n{n} %" for n in range(18)), {"util": 17}),
        shows(
            "2026/02/03 08:15:00.100, 0, NVIDIA L4, 61, 88 %, 40 %, 23034 MiB, 19000 MiB, 70.10 W\n"
            "2026/02/03 08:15:00.104, 1, NVIDIA L4, 35, 0 %, 0 %, 23034 MiB, 1 MiB, [N/A]",
            {"index": 0, "util": 88, "used": 19000, "total": 23034, "temp": 61, "power": 70.1},
            {"index": 1, "name": "NVIDIA L4", "util": 0, "used": 1, "power": None},
        ),
        shows(
            "Tesla T4, 15360 MiB, 15101 MiB\nTesla T4, 15360 MiB, 900 MiB",
            {"index": 0, "name": "Tesla T4", "total": 15360, "used": None},
            {"index": 1, "total": 15360, "used": None},
        ),
        shows("97 %, 23034 MiB, 4034 MiB, 19000 MiB", {"util": 97, "total": 23034, "used": None}),
        shows(
            "nvidia-smi --query-gpu=memory.used,utilization.gpu --format=csv,noheader,nounits\n"
            "1200, 55",
            {"used": 1200, "util": 55},
        ),
    )

    def __init__(self) -> None:
        self._queries: Capped[str, _Query] = Capped(caps.RANKS, "writers")

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.text, line.place.origin.label
        cells = cells_of(text)
        query = self._queries.get(writer)
        if query and (query.patience > 0 or any(unit in text for unit in UNITS)):
            if (samples := query.read(line, cells)) is not None:
                yield from (*samples, KEEP_READING)
                return
            yield from query.flush()
            query.paused = True
            query.patience -= 1
        named = named_columns(text)
        if named or (", " in text and inferred_columns(unlabelled(cells))):
            header, sure = named or (None, True)
            if not query or query.header != header:
                turns = Turns(lone_sample=not named or "." in text)
                query = _Query(header, sure, node_of(line.place.origin), turns)
                self._queries.put(writer, query)
            query.patience = PATIENCE_LINES
            if not named:
                yield from query.read(line, cells) or ()
        if query and query.patience > 0:
            yield KEEP_READING

    def finish(self) -> Iterator[Event]:
        for query in self._queries.values():
            yield from (replace(row, node=row.node or query.node) for row in query.flush())


def _sample(row: list[tuple[Column, str]], gpu: int) -> GpuSampled | None:
    """None if a cell cannot be what its column says. The index is `gpu` where the row gives none."""
    fields: dict[str, Any] = {}
    for column, cell in row:
        name = column.fills
        if name in fields or column.gpu not in (None, gpu) or _MISSING.fullmatch(cell):
            continue
        if name in _FIGURES:
            number = reading(cell)
            if number is None or number > _FIGURES[name]:
                return None
            fields[name] = number * column.scale
        elif name == "index" and (index := _INDEX.fullmatch(cell)):
            fields[name] = int(index[1])
        elif name == "name" or (name == "index" and _CARD.fullmatch(cell)):
            fields["name"] = cell[: caps.NAME]
        elif name == "index":
            return None
        elif name == "node":
            fields[name] = cell[: caps.NAME]
    if not fields and not any(cell.startswith("[") for _, cell in row):
        return None
    fields.pop("free", None)  # it leaves out what the driver reserves, so it gives no other figure
    sizes = [fields[name] for name in (USED, TOTAL) if name in fields]
    if sizes and not _in_mib(max(sizes), whole=TOTAL in fields):
        fields |= {USED: None, TOTAL: None}
    return GpuSampled(
        fields.pop("index", gpu),
        **fields,
        faulty=any(cell in _FAULTS for _, cell in row),
        partial=not any(column.fills in _LIVE for column, _ in row),
    )


def _in_mib(size: float, *, whole: bool) -> bool:
    """Rather than in bytes or GiB, under a heading that does not say."""
    return size < 2**20 and (size >= 256 or not (whole or size % 1))
