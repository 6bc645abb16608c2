"""rocm-smi's concise table. Cells hold spaces, so they are known by their unit or from the right."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.gpus import GpuSampled
from jobwatch.model.section import Capped, Event
from jobwatch.parsers.examples import shows
from jobwatch.parsers.format import KEEP_READING, Format
from jobwatch.parsers.formats.gpus.readings import reading
from jobwatch.parsers.line import Line

_SHARE = r"\d{1,3}%|N/A|Unsupported|None"
_ROW = re.compile(
    r"(?P<index>\d{1,3}) (?P<cells>.{1,200}) (?:[\d.]{1,6}%|N/A|None) [a-zA-Z_/]{1,20}"
    r" (?P<limit>[\d.]{1,7}W|N/A|Unsupported|None)"
    # ROCm 2 has two overdrives in the memory's place.
    rf" (?:(?P<memory>{_SHARE})|\d{{1,2}}% \d{{1,2}}%) (?P<util>{_SHARE})"
)
_TEMPERATURE = re.compile(r"(?<!\S)(\d{1,3}\.\d)(?:c|\S?[°?]C)")
_POWER = re.compile(r"(?<!\S)(\d{1,4}\.\d{1,3})W")
_MODEL_NAME = re.compile(r" +([A-Za-z][^=:]{1,30})")


class RocmSmi(Format):
    name = "rocm-smi"
    reads = "the concise table of ROCm 2 to 6"
    checked_against = "real output"
    literals = ("Mhz", "°C", "?C ", ".0c ")
    literals_decide = True
    examples = (
        shows(
            "GPU  Temp (DieEdge)  AvgPwr  SCLK     MCLK     Fan     Perf  PwrCap  VRAM%  GPU%\n"
            "0    61.0c           305.0W  1650Mhz  1600Mhz  28.24%  auto  500.0W   64%   92%\n"
            "1    58.0c           N/A     1650Mhz  1600Mhz  0%      auto  0.0W     63%   90%",
            {"index": 0, "temp": 61, "power": 305, "util": 92, "used": None},
            {"index": 1, "temp": 58, "power": None, "util": 90},
        ),
        shows(
            "Device  [Model : Revision]    Temp    Power   Partitions      SCLK     MCLK     Fan  Perf  PwrCap  VRAM%  GPU%\n"
            "        Name (20 chars)       (Edge)  (Avg)   (Mem, Compute)\n"
            "0       [0x0b0c : 0x01]       43.0°C  120.0W  N/A, N/A        1700Mhz  1600Mhz  0%   auto  300.0W   12%   35%\n"
            "        Instinct MI250",
            {"name": "Instinct MI250", "temp": 43, "power": 120, "util": 35},
        ),
        shows(
            "Device  Node  IDs              Temp        Power     Partitions          SCLK  MCLK  Fan  Perf  PwrCap  VRAM%  GPU%\n"
            "2       4     0x74a5,   40404  70.0°C      655.0W    NPS1, SPX, 0        None  None  0%   auto  750.0W  80%    99%",
            {"index": 2, "temp": 70, "power": 655, "util": 99},
        ),
    )

    def __init__(self) -> None:
        self._unnamed: Capped[str, int] = Capped(caps.RANKS, "writers")
        """By writer, the GPU whose name ROCm 6.0 puts on the next line."""

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.text, line.place.origin.label
        unnamed = self._unnamed.pop(writer, None)
        row = _ROW.fullmatch(" ".join(text.split()))
        if row:
            yield _sample(row)
            if "[0x" in text:
                self._unnamed.put(writer, int(row["index"]))
                yield KEEP_READING
        elif unnamed is not None and (name := _MODEL_NAME.fullmatch(text)):
            yield GpuSampled(unnamed, name=name[1], partial=True)


def _sample(row: re.Match[str]) -> GpuSampled:
    temperature, power = _TEMPERATURE.search(row["cells"]), _POWER.search(row["cells"])
    return GpuSampled(
        int(row["index"]),
        util_percent=reading(row["util"]),
        memory_percent=reading(row["memory"]),
        temperature_c=float(temperature[1]) if temperature else None,
        power_w=float(power[1]) if power else None,
        power_limit_w=reading(row["limit"]) or None,  # a card's second die shows 0
    )
