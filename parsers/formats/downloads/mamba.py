"""mamba and micromamba. Without a terminal they show a plan, and no bytes on the way."""

import re
from collections.abc import Iterator

from jobwatch.model import caps
from jobwatch.model.downloads import DownloadAdvanced, DownloadsEnded, PackagesInstalled
from jobwatch.model.section import Capped, Event
from jobwatch.parsers.examples import lists
from jobwatch.parsers.format import KEEP_READING, Format
from jobwatch.parsers.formats.downloads.transfers import finished
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import to_bytes

_HEADINGS = ("Install:", "Upgrade:", "Downgrade:", "Change:", "Reinstall:")
_NAME = r"(?P<name>[\w.+-]{1,100}+)"
_SIZE = r"\d{1,4}(?:\.\d)? ?[kMG]?B"
_PLANNED = re.compile(rf" *\+ {_NAME}(?: +\S++){{3}} +(?:(?P<size>{_SIZE})|Cached)$")
_FETCHED = re.compile(rf"{_NAME} +(?P<size>{_SIZE}) @ +{_SIZE}/s +[\d.:ms]+$")
_ENDINGS = ("Transaction finished", "Executing transaction:")  # mamba 1 leaves the end to conda
_RULE = "─" * 30


class Mamba(Format):
    name = "mamba"
    reads = "the plan of mamba or micromamba, finished files, what was installed"
    checked_against = "real output"
    literals = (*_HEADINGS, "B @ ", "Linking ", *_ENDINGS)
    examples = (
        lists(
            f"  Install:\n{_RULE}\n\n  + heavy   3.1  h1a2b3c4_0  lab     410MB\n"
            "  + wee     0.2  py_0        lab      12kB\n  + old     1.0  py_1        lab    Cached\n\n"
            "  Summary:\n\n  Install: 3 packages\n\n  Total download: 410MB\n\nTransaction starting\n"
            "wee                     12.4kB @ 310.0kB/s  0.1s",
            ("heavy", "running", None, 410e6),
            ("wee", "done", 12400, 12400),
            ("old", "cached", None, None),
        ),
        lists(
            f"  Install:\n{_RULE}\n  + wee  0.2  py_0  lab  12kB\n"
            "Transaction starting\nLinking wee-0.2-py_0\n\nTransaction finished",
            ("wee", "done", 12e3, 12e3),
            also=("closing-lines",),
            outcome="succeeded",
        ),
    )

    def __init__(self) -> None:
        self._in_plan: Capped[str, bool] = Capped(caps.RANKS, "writers")
        self._to_install: Capped[str, int] = Capped(caps.RANKS, "writers")

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.text.strip(), line.place.origin.label
        in_plan = self._in_plan.pop(writer, False)
        if in_plan and (planned := _PLANNED.match(text)):
            self._to_install.put(writer, self._to_install.get(writer, 0) + 1)
            name, size = planned["name"], to_bytes(planned["size"])
            yield DownloadAdvanced(
                "mamba", name, "cached" if size is None else "running", None, size, fresh=True
            )
        elif not (text in _HEADINGS or (in_plan and text.startswith(("─", "?", "-", "o ")))):
            if writer in self._to_install:
                yield from self._carried_out(text, writer)
            return
        self._in_plan.put(writer, True)
        yield KEEP_READING

    def _carried_out(self, text: str, writer: str) -> Iterator[Event]:
        if fetched := _FETCHED.match(text):
            yield DownloadAdvanced(
                "mamba", fetched["name"], "done", total_bytes=to_bytes(fetched["size"])
            )
        elif text.startswith("Linking "):
            yield DownloadsEnded("mamba")
        elif text.startswith(_ENDINGS):
            yield DownloadsEnded("mamba")
            yield PackagesInstalled("mamba", self._to_install.pop(writer))
            if text == _ENDINGS[0]:
                yield finished(text)
