"""`nvidia-smi dmon`. Its `mem` is bandwidth; `fb` is the memory in use."""

from jobwatch import lazy_re as re
from jobwatch.model.gpus import GpuSampled
from jobwatch.parsers.examples import shows
from jobwatch.parsers.formats.gpus.monitors import Monitor
from jobwatch.parsers.formats.gpus.readings import reading

_HEADER = re.compile(r"# ?(?:Date +)?(?:Time +)?gpu(?: +\w{1,12}){1,60}")
_ROW = re.compile(r"[\d :.,-]{1,1000}")
_GROUPS = ("pwr", "sm", "mclk", "pviol", "fb", "sbecc", "rxpci")  # a column for each letter of -s


class NvidiaDmon(Monitor):
    name = "nvidia-smi-dmon"
    reads = "dmon with any choice of columns"
    checked_against = "source"
    literals = ("# gpu", "#gpu", "#Date", "#Time", "# Date", "# Time")
    examples = (
        shows(
            "# gpu    pwr  gtemp  mtemp     sm    mem    enc    dec    jpg    ofa   mclk   pclk\n"
            "# Idx      W      C      C      %      %      %      %      %      %    MHz    MHz\n"
            "    0    240     55      -     91     37      0      0      0      0   1593   1410\n"
            "    1      -     31      -      0      0      0      0      0      0   1593    210",
            {"index": 0, "power": 240, "temp": 55, "util": 91, "used": None},
            {"index": 1, "power": None, "util": 0},
        ),
        shows(
            "#Date       Time        gpu    sm   mem    fb  bar1\n"
            "#YYYYMMDD   HH:MM:SS    Idx     %     %    MB    MB\n"
            " 20260203   08:15:00      2    64    20  9100     5",
            {"index": 2, "util": 64, "used": 9100},
        ),
    )

    def columns(self, text: str) -> list[str] | None:
        text = text.replace(",", " ")  # --format csv
        columns = text[1:].split() if _HEADER.fullmatch(text) else []
        watches_gpus = "pid" not in columns and any(column in _GROUPS for column in columns)
        return columns if watches_gpus else None

    def sample(self, columns: list[str], text: str) -> GpuSampled | None:
        values = text.replace(",", " ").split() if _ROW.fullmatch(text) else []
        if len(values) != len(columns):
            return None
        cells = {column: reading(value) for column, value in zip(columns, values, strict=True)}
        if (index := cells["gpu"]) is None:
            return None
        return GpuSampled(
            int(index),
            util_percent=cells.get("sm"),
            memory_used_mib=cells.get("fb"),
            temperature_c=cells.get("gtemp", cells.get("temp")),
            power_w=cells.get("pwr"),
        )
