"""uv. Its transfers overlap, and without a terminal it names only the larger ones."""

import re
from collections.abc import Iterator

from jobwatch.model import caps
from jobwatch.model.downloads import DownloadAdvanced, DownloadsEnded, PackagesInstalled
from jobwatch.model.section import Capped, Event
from jobwatch.parsers.examples import lists
from jobwatch.parsers.format import Format
from jobwatch.parsers.formats.downloads.transfers import finished
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import to_bytes

_NAME = r"[A-Za-z0-9][\w.+-]{0,100}+"
_SIZE = r"\d{1,6}(?:\.\d{1,2})? ?(?:[KMG]i)?B"
_EDGE = re.compile(
    rf"Download(?:ing|ed) (?P<name>{_NAME})(?: \(download\))?(?: \((?P<size>\d{{1,6}}\.\d[KMG]iB)\))?$"
)
# Rows are padded to the terminal's width, so that several may share one line.
_ROW = re.compile(rf"(?<!\S)({_NAME})(?: \(download\))? ++-{{10,}}+ ++({_SIZE})/({_SIZE})")
_TOTALS = re.compile(
    r"(Prepared|Installed|Audited|Checked) (\d{1,6}) packages? in \d[\d.]{0,9}m?s?\b"
)
_GAVE_UP = re.compile(rf"Failed to download `({_NAME})")


class Uv(Format):
    name = "uv"
    reads = "start and end lines, a terminal's rows of bars, what was installed"
    checked_against = "real output"
    literals = (
        *("Downloading", "Downloaded", "Prepared ", "Installed ", "Audited ", "Checked "),
        *("Failed to download", *(f"B/{digit}" for digit in range(10))),
    )
    examples = (
        lists(
            "Resolved 9 packages in 210ms\nDownloading heavy (512.0MiB)\nDownloading mid (1.5MiB)\n"
            " Downloaded mid",
            ("heavy", "running", None, 512 * 2**20),
            ("mid", "done", 1.5 * 2**20, 1.5 * 2**20),
        ),
        lists(
            "Downloading heavy (2.0GiB)\n Downloading heavy\nPrepared 9 packages in 1m 02s\n"
            "Installed 9 packages in 95ms\n + heavy==3.1",
            ("heavy", "done", 2**31, 2**31),
            outcome="succeeded",
        ),
        lists(
            "\x1b[2K⠙ Preparing packages... (1/9)   "
            "wee    ------------------------------     0 B/12.00 KiB   "
            "heavy  ------------------------------ 3.00 MiB/512.00 MiB   \x1b[2A",
            ("wee", "running", 0, 12 * 2**10),
            ("heavy", "running", 3 * 2**20, 512 * 2**20),
        ),
    )

    def __init__(self) -> None:
        self._fetching: Capped[tuple[str, str], None] = Capped(caps.RANKS, "files")

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.text, line.place.origin.label
        if "----------" in text:
            for name, done, total in _ROW.findall(text):
                sizes = to_bytes(done), to_bytes(total)
                yield DownloadAdvanced("uv", name, "done" if done == total else "running", *sizes)
        elif edge := _EDGE.search(text):
            name = edge["name"]
            if edge["size"]:
                self._fetching.put((writer, name), None)
                yield DownloadAdvanced("uv", name, total_bytes=to_bytes(edge["size"]), fresh=True)
            elif (writer, name) in self._fetching:
                del self._fetching[writer, name]
                yield DownloadAdvanced("uv", name, "done")
        elif totals := _TOTALS.search(text):
            yield DownloadsEnded("uv")
            if totals[1] == "Installed":
                yield PackagesInstalled("uv", int(totals[2]))
            if totals[1] != "Prepared":
                yield finished(text[totals.start() :])
        elif gave_up := _GAVE_UP.search(text):
            yield DownloadAdvanced("uv", gave_up[1], "failed")
            yield DownloadsEnded("uv", "failed")
