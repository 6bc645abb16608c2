"""What the columns of a GPU monitor's CSV are: by its header, its command or a row's units."""

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.parsers.formats.gpus.readings import reading

UTIL, USED, TOTAL = "util_percent", "memory_used_mib", "memory_total_mib"
HEAT, POWER, LIMIT = "temperature_c", "power_w", "power_limit_w"
UNITS = (" MiB,", " %,", " W,")


class Column(Struct, frozen=True):
    fills: str = ""
    """A field of `GpuSampled`, or `time`, `device` or `free`."""
    scale: int = 1
    gpu: int | None = None
    """Where each GPU has columns of its own."""


_SEPARATOR = re.compile(r"[,;]")
# A heading is its set of words, in any order or case, less those that add nothing.
_WORD = re.compile(r"[MG]iB|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d{1,3}|%")
_SYNONYMS = {
    word: words.split()[0]
    for words in (
        "gpu nvidia",
        "util utilization utilisation load usage",
        "mem memory vram fb",
        "temp temperature",
        "power pwr",
        "% pct percent percentage perc",
        "mib mb",
        "gib gb",
        "index idx id",
        "time timestamp ts t date datetime elapsed unix utc iso stamp",
    )
    for word in words.split()
}
_FILLERS = {"c", "celsius", "w", "watts", "s", "sec", "seconds", "ms", "current"}
_FILLERS |= {"sensor", "graphics", "package", "socket"}
_HEADINGS = {
    frozenset(heading.split()): column
    for column, headings in {
        UTIL: "util, util %, use %, %, sm util, sm util %",
        # Without a unit of size, "memory" and its "usage" are as often bandwidth.
        USED: "mem used, used size, mem size, mem util size",
        TOTAL: "mem total, total size",
        HEAT: "temp, temp edge",
        POWER: "power, power draw, power util, power draw instant, power draw average, power average",
        LIMIT: "power limit, power limit enforced, power cap, power max",
        "index": "index, device, device index",
        "name": "name",
        "device": "uuid, bus index, pci bus index, serial",
        "node": "host, hostname, node",
        "time": "time, time epoch, wall time",
        "free": "mem free",
    }.items()
    for heading in headings.split(",")
}
_FIGURES = {UTIL, USED, TOTAL, HEAT, POWER, LIMIT, "free"}
_OF_THE_HOST = {"cpu", "ram", "rss", "swap", "disk", "system", "sys"}
_OF_OTHER_TABLES = {"loss", "epoch", "step", "iter", "iteration", "acc", "accuracy", "lr", "batch"}
_OF_OTHER_TABLES |= {"model", "tokens", "latency", "throughput", "pid", "process", "job", "jobid"}
_NVIDIAS_OWN = re.compile(
    r"(?:memory\.(?:used|total|free)|power\.(?:draw|limit)|(?:utilization|temperature)\.gpu)\b"
)
_HEADING = re.compile(r"""[\s"#]*+[A-Za-z][\w .%°?()\[\]/"-]{0,80}""")
_LABEL = re.compile(r"(.{1,120})(?:[:|\]]| -) +(\S.{0,80})")
_MEANT = re.compile(r"GPU ?(\d{1,2})$|(\d\d:\d\d:\d\d(?:\.\d{1,9})?)(?!.*GPU ?\d)")
_ASKED_FOR = re.compile(r"""--query-gpu[= ]["']?([\w.,]{1,1000})""")

CARD = r"(?=[^,]*(?:\d|TITAN))(?:NVIDIA|Tesla(?= [A-Z]\d)|GeForce|Quadro|TITAN|GRID|[AH]100)\b[\w ()-]{0,60}"
_SHAPES = {
    "%": r"\d{1,3} %",
    "MiB": r"\d{1,7} MiB",
    "W": r"\d{1,4}\.\d\d W",
    "number": r"\d{1,7}",
    "device": r"GPU-[\da-f-]{36}|[\dA-F]{4,8}:\w\w:\w\w\.\w",
    "time": r"[\w /-]{0,20}\d\d:\d\d:\d\d[\w .:+-]{0,24}|1\d{9}(?:\.\d{1,9})?",
    "name": CARD,
    "": r"\d{1,5} MHz|P\d\d?|\d{1,4}(?:\.[\dA-F]{1,3}){1,4}|\[[\w /]{1,40}\]|N/A|0x[\dA-F]{1,16}"
    r"|\d{13}|Enabled|Disabled|Default|Exclusive_Process|(?:Not )?Active|WDDM|TCC",
}
_CELL = re.compile("|".join(f"({shape})" for shape in _SHAPES.values()))
_TEMPERATURES = range(17, 121)  # below lie a PCIe link's generation and width
# In MiB, those that are no whole number of GiB.
_CARD_SIZES = {8188, 11019, 11178, 11441, 12282, 15109, 16160, 16280, 16303, 16376, 23028, 23034}
_CARD_SIZES |= {24268, 24564, 32510, 32607, 40536, 46068, 49140, 81251, 81559, 95830, 97871}
_CARD_SIZES |= {97887, 143771, 183359}


def cells_of(text: str) -> list[str]:
    return [cell.strip(' "') for cell in _SEPARATOR.split(text)]


def named_columns(text: str) -> tuple[list[Column], bool] | None:
    """Those of a header, or of a command with `noheader`; and whether it is surely about GPUs."""
    asked = _ASKED_FOR.search(text) if "noheader" in text else None
    cells = cells_of(asked[1] if asked else text)
    if not all(map(_HEADING.fullmatch, cells if cells[-1] else cells[:-1])):
        return None
    headings = [_words(cell) for cell in cells]
    columns = [_column(heading) for heading in headings]
    if any(map(_NVIDIAS_OWN.match, cells)):
        return columns, True
    unread = {
        word for words, c in zip(headings, columns, strict=True) if not c.fills for word in words
    }
    if unread & _OF_OTHER_TABLES or len(cells) == 1:
        return None
    named = ["gpu" in h or "vram" in cell.lower() for h, cell in zip(headings, cells, strict=True)]
    if unread & _OF_THE_HOST:
        columns = [
            Column() if column.fills in _FIGURES and not of_gpu else column
            for column, of_gpu in zip(columns, named, strict=True)
        ]
    filled = {column.fills for column in columns}
    # Benchmarks list sizes too, but not over time.
    if not (filled & {UTIL, HEAT, POWER} or (filled & _FIGURES and columns[0].fills == "time")):
        return None
    meant = (column.fills not in ("", "time", "node") for column in columns)
    return columns, any(of_gpu and is_read for of_gpu, is_read in zip(named, meant, strict=True))


def _words(cell: str) -> set[str]:
    return {_SYNONYMS.get(word, word) for word in map(str.lower, _WORD.findall(cell))} - _FILLERS


def _column(words: set[str]) -> Column:
    number = next(filter(str.isdecimal, sorted(words)), "") if "gpu" in words else ""
    plain = words - {"gpu", "mib", "gib", number}
    sized = plain | {"size"} if words & {"mib", "gib"} else plain
    fills = _HEADINGS.get(frozenset(sized)) or _HEADINGS.get(frozenset(plain), "")
    if words == {"gpu"} or words == {"gpu", "model"}:
        fills = "index"  # or its name, as the rows will show
    return Column(fills, 1024 if "gib" in words else 1, int(number) if number else None)


def unlabelled(cells: list[str]) -> list[str]:
    """A script's own words before a row, as the cell that they stand for, if any."""
    labelled = _LABEL.fullmatch(cells[0])
    if labelled is None:
        return cells
    meant = _MEANT.search(labelled[1])
    return [*([meant[1] or meant[2]] if meant else []), labelled[2], *cells[1:]]


def inferred_columns(cells: list[str]) -> list[Column] | None:
    """None unless every cell looks like one of nvidia-smi's. What stays in doubt is not named."""
    shapes = []
    for cell in cells:
        if not (shape := _CELL.fullmatch(cell)):
            return None
        shapes.append(list(_SHAPES)[(shape.lastindex or 0) - 1])
    if len(cells) < 2 or not ({"name", "device"} & set(shapes) or {"%", "MiB"} <= set(shapes)):
        return None
    values = [reading(cell) or 0 for cell in cells]
    percents, sizes, watts, numbers = (
        [at for at, each in enumerate(shapes) if each == shape]
        for shape in ("%", "MiB", "W", "number")
    )
    names = {at: shape for at, shape in enumerate(shapes) if shape in ("time", "device", "name")}
    measured = percents + sizes + watts
    first = min(measured or [at for at, name in names.items() if name != "time"])
    if numbers and numbers[0] < first and values[numbers[0]] < _TEMPERATURES[0]:
        names[numbers.pop(0)] = "index"
    if measured:
        if any(values[at] > _TEMPERATURES[-1] for at in numbers):  # a pid: the row is a process
            return None
        names |= zip(percents, [UTIL] * (len(percents) < 3), strict=False)
        names |= zip(watts, [POWER, LIMIT], strict=False)
        sizes.sort(key=values.__getitem__)
        if len(sizes) > 1 or (
            sizes and not (percents or watts) and _is_card_size(values[sizes[0]])
        ):
            names[sizes[-1]] = TOTAL
        if (percents or watts) and len(sizes) in (1, 2):
            names[sizes[0]] = USED
        if len(warm := [at for at in numbers if values[at] in _TEMPERATURES]) == 1:
            names[warm[0]] = HEAT
    elif numbers and "name" in shapes:
        largest = max(numbers, key=values.__getitem__)
        names[largest] = TOTAL if _is_card_size(values[largest]) else ""
    return [Column(names.get(at, "")) for at in range(len(cells))]


def _is_card_size(mib: float) -> bool:
    return mib in _CARD_SIZES or (mib >= 4096 and mib % 1024 == 0)
