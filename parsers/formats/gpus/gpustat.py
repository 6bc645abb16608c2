"""gpustat. Its MB are MiB, and where the fan is shown it comes before the utilisation."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.gpus import GpuSampled
from jobwatch.model.section import Event
from jobwatch.parsers.examples import shows
from jobwatch.parsers.format import Format
from jobwatch.parsers.formats.gpus.readings import reading
from jobwatch.parsers.line import Line

_VALUE = r"\d{1,9}|\?\?"
_ROW = re.compile(
    rf"\[(?P<index>\d{{1,3}})\] (?:(?P<name>[^|°]{{0,80}}+)\|)? *(?P<temp>{_VALUE})[°'?]C,"
    rf"(?: *(?:{_VALUE}) %,)? *(?P<util>{_VALUE}) %(?: \([^)]{{1,40}}\))?"
    rf"(?:, *(?P<power>{_VALUE}) (?:/ *(?P<limit>{_VALUE}) )?W)?"
    rf" \| *(?P<used>{_VALUE}) / *(?P<total>{_VALUE}) MB"
)


class Gpustat(Format):
    name = "gpustat"
    reads = "its rows, with or without fan, codec and power"
    checked_against = "source"
    literals = ("°C", "'C", "?C,")
    examples = (
        shows(
            "[0] NVIDIA RTX A6000 | 67°C,  95 % | 31000 / 49140 MB | kim(30990M)\n"
            "[1] NVIDIA RTX A6000 | ??°C,  ?? % |    ?? /    ?? MB |",
            {
                "index": 0,
                "name": "NVIDIA RTX A6000",
                "temp": 67,
                "util": 95,
                "used": 31000,
                "total": 49140,
            },
            {"index": 1, "temp": None, "util": None, "used": None},
        ),
        shows(
            "[2] NVIDIA RTX A6000 | 67'C,  55 %,  95 % (E:   0 %  D:   0 %),  280 / 300 W | 31000 / 49140 MB | kim:python/808(30990M)",
            {"index": 2, "util": 95, "power": 280},
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        if row := _ROW.search(line.text):
            yield GpuSampled(
                int(row["index"]),
                name=(row["name"] or "").strip() or None,
                util_percent=reading(row["util"]),
                memory_used_mib=reading(row["used"]),
                memory_total_mib=reading(row["total"]),
                temperature_c=reading(row["temp"]),
                power_w=reading(row["power"]),
                power_limit_w=reading(row["limit"]),
            )
