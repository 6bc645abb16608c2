"""nvidia-smi's table, and nvitop's likeness of it. Widths vary, so rows are known by their cells."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.gpus import GpuSampled
from jobwatch.model.section import Capped, Event
from jobwatch.parsers.examples import shows
from jobwatch.parsers.format import Format
from jobwatch.parsers.formats.gpus.readings import reading
from jobwatch.parsers.line import Line

_DISPLAY = ("Off", "On", "N/A", "ERR!")
_COMPUTE_MODES = ("Default", "Process", "Thread", "Prohibited", "N/A", "ERR!")
_FIRST_ROW = re.compile(
    r"\| *+(?P<index>\d{1,3}) ++(?P<name>[^|]{1,60}?)(?<! ) ++(?:On|Off|N/A|ERR!|TCC|WDDM|MCDM) *"
    rf"\| *(?P<bus>[0-9A-Fa-f]{{4,8}}:\w\w:\w\w\.\w|N/A) +(?:{'|'.join(_DISPLAY)}) \|"
)
_SECOND_ROW = re.compile(
    r"\| *(?:(?P<index>\d{1,3}) +)?(?:\d{1,3}%|N/A|ERR!|MAX) +(?P<temp>\d{1,3}C|N/A|ERR!) +\S{1,4} +"
    r"(?P<power>N/A|[^/|]{1,20}?) */ *(?P<limit>[^|]{1,20}?) *\|(?P<memory>[^|]{1,40})"
    rf"\| *(?P<util>\S{{1,4}}) +(?:E\. )?(?:{'|'.join(_COMPUTE_MODES)}) \|"
)
_MEMORY = re.compile(r"(\d{1,9}(?:\.\d{1,3})?)([KMG]i|)B / *(\d{1,9}(?:\.\d{1,3})?)([MG]i)B")
_MIB = {"": 2**-20, "Ki": 2**-10, "Mi": 1, "Gi": 1024}
_MIG_ROW = re.compile(r"\| *(\d{1,3})(?: +\d{1,3}){3} *\| *(\d{1,9})MiB / *(\d{1,9})MiB")
_LISTED = re.compile(r"GPU (\d{1,3}): ([^|]{1,80}?) \(UUID: GPU-")
_PDSH_HOST = re.compile(r"([A-Za-z0-9][\w.-]{0,62}): ")
_TOP = (
    "| NVIDIA-SMI 565.10.01              Driver Version: 565.10.01      CUDA Version: 12.7     |\n"
    "| GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |\n"
    "| Fan  Temp   Perf          Pwr:Usage/Cap |           Memory-Usage | GPU-Util  Compute M. |\n"
    "|=========================================+========================+======================|\n"
)


class NvidiaSmi(Format):
    name = "nvidia-smi"
    reads = "the table of any driver, with N/A, ERR! and MIG; the list of -L; nvitop -1"
    checked_against = "real output"
    literals = (
        *(f"{word} {rule}" for word in _DISPLAY + _COMPUTE_MODES for rule in "|│"),
        *("MiB /", "(UUID: GPU-"),
    )
    examples = (
        shows(
            _TOP
            + "|   0  NVIDIA L40S                    On  |   00000000:3A:00.0 Off |                    0 |\n"
            "| N/A   58C    P0            290W /  350W |   40100MiB /  46068MiB |     93%      Default |\n"
            "|                                         |                        |                  N/A |\n"
            "| Processes:                                                                              |\n"
            "|    0   N/A  N/A            7788      C   python                                40090MiB |",
            {"index": 0, "name": "NVIDIA L40S", "util": 93, "used": 40100, "total": 46068}
            | {"temp": 58, "power": 290},
        ),
        shows(
            "GPU 1: NVIDIA GeForce RTX 3080 Ti (UUID: GPU-0a1b2c3d)\n"
            "|   1  NVIDIA GeForce ...  Off  | 00000000:0B:00.0  On |                  N/A |\n"
            "|ERR!   70C    P2   301W / 350W |   8000MiB / 12288MiB |     76%   E. Process |\n"
            "|   2  ERR!                On   | 00000000:41:00.0 Off |                 ERR! |\n"
            "|ERR!  ERR! ERR!    ERR! / ERR! |      3MiB / 12288MiB |    ERR!      Default |",
            {"index": 1, "name": "NVIDIA GeForce RTX 3080 Ti", "util": 76, "temp": 70},
            {"index": 2, "name": None, "util": None, "used": 3, "temp": None, "power": None},
        ),
        shows(
            "| NVIDIA-SMI 615.10.01              KMD Version: 615.10.01     CUDA UMD Version: 13.4     |\n"
            "|   0  NVIDIA GB10                    On  |   0000000F:01:00.0 Off |                  N/A |\n"
            "| N/A   44C    P0             12W /  N/A  | Not Supported          |      4%      Default |",
            {"name": "NVIDIA GB10", "util": 4, "used": None, "total": None, "power": 12},
        ),
        shows(
            "|   0  NVIDIA A30          On   | 00000000:17:00.0 Off |                   On |\n"
            "| N/A   40C    P0    60W / 165W |                  N/A |     N/A      Default |\n"
            "|                               |                      |              Enabled |\n"
            "|   1  NVIDIA A30          On   | 00000000:65:00.0 Off |                   On |\n"
            "| N/A   41C    P0    61W / 165W |    900MiB / 24576MiB |     N/A      Default |\n"
            "| MIG devices:                                                                |\n"
            "|  0    3   0   0  |   2000MiB /  5952MiB | 14      0 |  1   0    1    0    0 |\n"
            "|                  |      2MiB /  8191MiB |           |                       |\n"
            "|  1    1   0   0  |    880MiB / 11968MiB | 28      0 |  2   0    2    0    0 |",
            {"index": 0, "util": None, "used": 2000, "total": 5952, "temp": 40},
            {"index": 1, "used": 900, "total": 24576},
        ),
        shows(
            "gpu07: | 0 Tesla T4 Off | 0000:00:04.0 Off | 0 |\ngpu08: | 0 Tesla T4 Off | 0000:00:04.0 Off | 0 |\n"
            "gpu07: | N/A 50C P0 30W / 70W | 0MiB / 15109MiB | 0% Default |\n"
            "gpu08: | N/A 35C P8 9W / 70W | 0MiB / 15109MiB | 0% Default |",
            {"node": "gpu07", "temp": 50},
            {"node": "gpu08", "temp": 35},
        ),
    )

    def __init__(self) -> None:
        self._begun: Capped[tuple[str, str | None], GpuSampled] = Capped(caps.RANKS, "writers")
        """By writer and host, a GPU whose second row is still to come."""
        self._sliced: Capped[tuple[str, str | None, int], GpuSampled] = Capped(caps.GPUS, "GPUs")
        """GPUs that hide their memory, as they do from a job that was given MIG slices."""

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text.replace("│", "|")
        host = _PDSH_HOST.match(text)
        node = host[1] if host else None
        writer = (line.place.origin.label, node)
        if row := _FIRST_ROW.search(text):
            self._begun.put(writer, _begun(row, node))
        elif (row := _SECOND_ROW.search(text)) and (row["index"] or writer in self._begun):
            # nvitop's compact table has one row for a GPU, and no name.
            begun = GpuSampled(int(row["index"]), node) if row["index"] else self._begun.pop(writer)
            gpu = _completed(begun, row)
            if gpu.memory_total_mib is None:
                self._sliced.put((*writer, gpu.index), gpu)
            yield gpu
        elif self._sliced and (row := _MIG_ROW.search(text)):
            index, used, total = map(int, row.groups())
            if whole := self._sliced.get((*writer, index)):
                used += int(whole.memory_used_mib or 0)
                total += int(whole.memory_total_mib or 0)
                slices = replace(whole, memory_used_mib=used, memory_total_mib=total)
                yield self._sliced.put((*writer, index), slices)
        elif listed := _LISTED.search(text):
            yield GpuSampled(int(listed[1]), node, listed[2], partial=True)


def _begun(row: re.Match[str], node: str | None) -> GpuSampled:
    faulty = row["name"] == "ERR!"
    name, bus_id = None if faulty else row["name"], None if row["bus"] == "N/A" else row["bus"]
    return GpuSampled(int(row["index"]), node, name, faulty=faulty, bus_id=bus_id)


def _completed(gpu: GpuSampled, row: re.Match[str]) -> GpuSampled:
    """`ERR!` for the fan, the power or the utilisation alone also occurs on cards that work."""
    memory = _MEMORY.search(row["memory"])
    return replace(
        gpu,
        util_percent=reading(row["util"]),
        memory_used_mib=round(float(memory[1]) * _MIB[memory[2]]) if memory else None,
        memory_total_mib=round(float(memory[3]) * _MIB[memory[4]]) if memory else None,
        temperature_c=reading(row["temp"]),
        power_w=reading(row["power"]),
        power_limit_w=reading(row["limit"]),
        faulty=gpu.faulty or row["temp"] == "ERR!",
    )
