"""`nvidia-smi -q`: an indented list for each GPU, which it names by bus and not by index."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.gpus import GpuSampled
from jobwatch.model.section import Event
from jobwatch.parsers.examples import shows
from jobwatch.parsers.format import CLAIMED, KEEP_READING, Format
from jobwatch.parsers.formats.gpus.readings import reading
from jobwatch.parsers.line import Line

_GPU = re.compile(r"GPU (0{4,8}:[\dA-F]{2}:[\dA-F]{2}\.\d)")
_SECTION_INDENT = "    "
_POWER = ("Power Readings", "GPU Power Readings")
_DRAWS = ("power/power draw", "power/average power draw", "power/instantaneous power draw")
_MOST_ROWS = 400


class NvidiaQuery(Format):
    name = "nvidia-smi-query"
    reads = "`-q`, whole or with `-d`; GPUs are numbered as they come"
    checked_against = "real output"
    literals = ("GPU 0000",)
    literals_decide = True
    examples = (
        shows(
            "GPU 00000000:07:00.0\n    Product Name : NVIDIA L4\n"
            "    FB Memory Usage\n        Total : 23034 MiB\n        Used : 900 MiB\n"
            "    BAR1 Memory Usage\n        Total : 32768 MiB\n        Used : 1 MiB\n"
            "    Utilization\n        Gpu : 35 %\n"
            "    Temperature\n        GPU Current Temp : 52 C\n        GPU Shutdown Temp : 95 C\n"
            "    GPU Power Readings\n        Power Draw : 31.50 W\n"
            "    Module Power Readings\n        Power Draw : N/A\n"
            "GPU 00000000:08:00.0\n    Temperature\n        GPU Current Temp : 40 C",
            {
                "name": "NVIDIA L4",
                "total": 23034,
                "used": 900,
                "util": 35,
                "temp": 52,
                "power": 31.5,
            },
            {"index": 1, "temp": 40, "used": None},
        ),
    )

    def __init__(self) -> None:
        self._buses: list[str] = []
        self._index: int | None = None
        self._section = ""
        self._rows: dict[str, str] = {}

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        if self._index is not None and text.startswith(_SECTION_INDENT):
            name, _, value = (part.strip() for part in text.partition(" : "))
            if not text.startswith(_SECTION_INDENT * 2):
                self._section = "power" if name in _POWER else name
            if value and len(self._rows) < _MOST_ROWS:
                self._rows.setdefault(f"{self._section}/{name}".lower(), value[: caps.NAME])
            yield from (CLAIMED, KEEP_READING)
            return
        yield from self.finish()
        if (gpu := _GPU.fullmatch(text)) and (
            gpu[1] in self._buses or len(self._buses) < caps.GPUS
        ):
            self._buses += [] if gpu[1] in self._buses else [gpu[1]]
            self._index = self._buses.index(gpu[1])
            yield from (CLAIMED, KEEP_READING)

    def finish(self) -> Iterator[Event]:
        rows, index, self._rows, self._index = self._rows, self._index, {}, None
        if index is not None and rows:
            yield GpuSampled(
                index,
                name=rows.get("product name/product name"),
                util_percent=reading(rows.get("utilization/gpu")),
                memory_used_mib=reading(rows.get("fb memory usage/used")),
                memory_total_mib=reading(rows.get("fb memory usage/total")),
                temperature_c=reading(rows.get("temperature/gpu current temp")),
                power_w=next(filter(None, (reading(rows.get(name)) for name in _DRAWS)), None),
                power_limit_w=reading(
                    rows.get("power/current power limit") or rows.get("power/power limit")
                ),
            )
