"""`npu-smi info`, for Huawei's Ascend accelerators: two rows for each chip."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.gpus import GpuSampled
from jobwatch.model.section import Capped, Event
from jobwatch.parsers.examples import shows
from jobwatch.parsers.format import KEEP_READING, Format
from jobwatch.parsers.formats.gpus.readings import reading
from jobwatch.parsers.line import Line

_FAULTS = ("Alarm", "Critical")
_HEALTH = ("OK", "Warning", "UNKNOWN", *_FAULTS)
_FIRST_ROW = re.compile(
    rf"\| (?P<index>\d{{1,5}}) +(?P<name>\w[\w-]{{0,30}}) +\| (?P<health>{'|'.join(_HEALTH)}) +"
    r"\| (?P<power>[\d.]{1,7}|NA|-) +(?P<temp>\d{1,3}|NA|-) "
)
_SECOND_ROW = re.compile(
    r"\| \d{1,2} +(?P<device>\d{1,3})? *\| (?:\w{4}:\w\w:\w\w\.\w|NA) +"
    r"\| (?P<util>\d{1,3}|NA|-) (?P<memories>[\d /]{1,80})\|"
)
_MEMORY = re.compile(r"(\d{1,9}) */ *([1-9]\d{0,8})")


class NpuSmi(Format):
    name = "npu-smi"
    reads = "the table of `npu-smi info`; each Ascend chip counts as a GPU"
    checked_against = "real output"
    literals = tuple(f"| {health} " for health in _HEALTH)
    literals_decide = True
    examples = (
        shows(
            "| 2     910B4     | OK            | 101.5     39          0    / 0        |\n"
            "| 0               | 0000:81:00.0  | 12        0    / 0    2800 / 32768    |",
            {"index": 2, "name": "910B4", "util": 12, "used": 2800, "total": 32768, "temp": 39},
        ),
    )

    def __init__(self) -> None:
        self._begun: Capped[str, GpuSampled] = Capped(caps.RANKS, "writers")

    def parse(self, line: Line) -> Iterator[Event]:
        writer = line.place.origin.label
        begun = self._begun.pop(writer, None)
        if row := _FIRST_ROW.search(line.text):
            chip = GpuSampled(
                int(row["index"]),
                name=row["name"],
                temperature_c=reading(row["temp"]),
                power_w=reading(row["power"]),
                faulty=row["health"] in _FAULTS,
            )
            self._begun.put(writer, chip)
            yield KEEP_READING
        elif begun and (row := _SECOND_ROW.search(line.text)):
            # Where there is HBM it comes last, and is what a model fills.
            used, total = (_MEMORY.findall(row["memories"]) or [(None, None)])[-1]
            yield replace(
                begun,
                index=int(row["device"] or begun.index),
                util_percent=reading(row["util"]),
                memory_used_mib=reading(used),
                memory_total_mib=reading(total),
            )
