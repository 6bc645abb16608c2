"""pip. It fetches one file at a time, and for small ones its next line is the only sign of the end."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.downloads import DownloadAdvanced, PackagesInstalled, PackagesInstalling
from jobwatch.model.section import Capped, Event
from jobwatch.parsers.examples import lists
from jobwatch.parsers.format import CLAIMED, Format
from jobwatch.parsers.formats.downloads.transfers import file_name, finished
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import clock_seconds, to_bytes

_SIZE = r"\d{1,9}(?:\.\d)? ?(?:[kKMG]B|bytes)"
_HEADING = re.compile(
    r"(?P<verb>Downloading|Using cached|Resuming download) (?P<url>\S{1,2000}+)"
    rf"(?: \((?:(?P<done>{_SIZE})/)?(?P<total>{_SIZE})\))?$"
)
_SOURCE_ARCHIVES = (".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tgz")
_FRAME = re.compile(
    r"(\d{1,9}(?:\.\d)?)(?:/(\d{1,9}(?:\.\d)?))? ?(kB|MB|GB|bytes) +"
    r"(?:(\d{1,9}(?:\.\d)?) ?([kMG]B|bytes)/s|\?(?= eta ))(?: eta (\d{1,4}:\d\d:\d\d|-))?"
)
# A frame, alone on its line but for colours or a CI's timestamp. It leaves no trace once the next
# is here.
_UNDER_WAY = (
    rb"(?:[0-9:.TZ-]{20,35}+\ |)(?:[\ \xe2\x94\x95\x81\xb8\xba]++|\x1b?\[[0-9;?]{1,12}+[mKl])++"
    rb"\d{1,9}+\.\d/\d{1,9}+\.\d\ [kMG]B[\x1b\[0-9m.\ ]{1,40}+(?:[kMG]B/s|\?)[\x1b\[0-9m]{0,8}+\ eta\ "
    rb"(?:\x1b?\[36m|)(?:\d:\d\d:\d\d|-:--:--)(?:\x1b?\[0m|)\ *+[\r\n]++"
)
_RAW_FRAME = re.compile(r" *Progress (\d{1,15}) of (\d{1,15})$")
_SCALE = {"bytes": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9}
_CLOSING = re.compile(r"Successfully (installed|downloaded) (?=\S)")
_PACKAGE = re.compile(r"[\w.-]{1,100}-\d[\w.!+-]{0,100}")
_REQUIREMENT = re.compile(r" *+(?:Requirement already satisfied: |Collecting \S++ \(from )")
_INSTALLING = "Installing collected packages: "
_MOVED_ON = (
    *("Collecting ", "Requirement already", "Installing collected", "Installing build"),
    *("Preparing metadata", "Building wheels", "pip is looking", "ERROR: "),
)
_BROKE = (
    *("ERROR: Exception", "ERROR: Could not install", "ERROR: Operation cancelled"),
    *("ERROR: THESE PACKAGES", "error: incomplete-download", "Download failed after"),
)
_NO_SPEED = ("? eta ", "m eta ")
_BAR = "━" * 12


class Pip(Format):
    name = "pip"
    reads = "files with old, new, raw or no bars; cached and resumed ones; what was installed"
    checked_against = "real output"
    literals = (
        *("Downloading ", "Using cached ", "Resuming download ", "B/s", "bytes/s", *_NO_SPEED),
        *("Progress ", "Successfully installed ", "Successfully downloaded ", *_MOVED_ON, *_BROKE),
    )
    redundant_frames = re.compile(rb"(?>%b)+(?=%b)" % (_UNDER_WAY, _UNDER_WAY))
    examples = (
        lists(
            "Collecting heavy==3.1 (from -r needs.txt (line 2))\n"
            "  Downloading heavy-3.1-py3-none-any.whl.metadata (61 kB)\n"
            f"     {_BAR} 61.2/61.2 kB 2.0 MB/s eta 0:00:00\n"
            "Downloading heavy-3.1-py3-none-any.whl (640.5 MB)\n"
            f"   {_BAR} 640.5/640.5 MB 35.0 MB/s  0:00:18\n"
            "Downloading wee-0.2.tar.gz (904 bytes)\n"
            "Using cached old-1.0-py3-none-any.whl (7.5 kB)\n"
            "Installing collected packages: wee, old, heavy\n"
            "Successfully installed heavy-3.1 old-1.0 wee-0.2",
            ("heavy-3.1-py3-none-any.whl", "done", 640.5e6, 640.5e6),
            ("wee-0.2.tar.gz", "done", 904, 904),
            ("old-1.0-py3-none-any.whl", "cached", None, 7500),
            outcome="succeeded",
        ),
        lists(
            "  Downloading https://index.example/cu/vast-2.0%2Bcu9-py3-none-any.whl (2310.4 MB)\n"
            f"\x1b[?25l     {_BAR} \x1b[32m0.0/2.3 GB\x1b[0m \x1b[31m?\x1b[0m eta -:--:--"
            "\r\x1b[2K     ━━━╸━━━━━━━━ \x1b[32m0.7/2.3 GB\x1b[0m 80.0 MB/s eta 0:00:20",
            ("vast-2.0+cu9-py3-none-any.whl", "running", 0.7e9, 2310.4e6),
        ),
        lists(
            "  Downloading aged-0.9.tar.gz (88.1MB)\n"
            "\x1b[K     |███████▌                | 27.5 MB 9.0 MB/s eta 0:00:07",
            ("aged-0.9.tar.gz", "running", 27.5e6, 88.1e6),
        ),
        lists(
            "  Downloading https://code.example/tool/archive/main.zip\n     / 6.5 MB 3.2 MB/s 0:00:02",
            ("main.zip", "running", 6.5e6, None),
        ),
        lists(
            "Downloading raw-1.0-py3-none-any.whl (5.2 MB)\nProgress 786432 of 5200123",
            ("raw-1.0-py3-none-any.whl", "running", 786432, 5200123),
        ),
        lists(
            "Downloading torn-4.0-py3-none-any.whl (90.0 MB)\n"
            "   ━━━━╸        31.0/90.0 MB 5.0 MB/s eta 0:00:12\n"
            "Resuming download torn-4.0-py3-none-any.whl (31.0 MB/90.0 MB)\n"
            f"   {_BAR} 90.0/90.0 MB 5.0 MB/s  0:00:12\n"
            "Saved ./torn-4.0-py3-none-any.whl\nSuccessfully downloaded torn",
            ("torn-4.0-py3-none-any.whl", "done", 90e6, 90e6),
            also=("closing-lines",),
            outcome="succeeded",
        ),
        lists(
            "Downloading torn-4.0-py3-none-any.whl (90.0 MB)\n"
            "   ━━━━╸        31.0/90.0 MB 5.0 MB/s eta 0:00:12\n"
            "Downloading torn-4.0-py3-none-any.whl (90.0 MB)\n"
            "   ━╸           12.0/90.0 MB 5.0 MB/s eta 0:00:16",
            ("torn-4.0-py3-none-any.whl", "running", 12e6, 90e6),
        ),
        lists(
            "Downloading torn-4.0-py3-none-any.whl (90.0 MB)\n"
            "   ━━━━╸        31.0/90.0 MB 5.0 MB/s eta 0:00:12\n"
            "error: incomplete-download",
            ("torn-4.0-py3-none-any.whl", "failed", 31e6, 90e6),
            also=("errors",),
        ),
    )

    def __init__(self) -> None:
        self._fetching: Capped[str, DownloadAdvanced] = Capped(caps.RANKS, "writers")
        """By writer, the last news of the file in hand."""
        self._installing = False

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.text, line.place.origin.label
        last = self._fetching.get(writer)
        if last and (frame := _frame(last.name, text)):
            self._fetching[writer] = frame
            yield frame
        elif heading := _HEADING.search(text):
            yield from self._heading(heading, writer)
        elif closing := _CLOSING.search(text):
            yield from self._moved_on(writer)
            yield from _closing(closing)
        elif last and _broke(last, text):
            del self._fetching[writer]
            yield DownloadAdvanced("pip", last.name, "failed")
        elif last and any(words in text for words in _MOVED_ON):
            yield from self._moved_on(writer)
        if text.startswith(_INSTALLING):  # a build's own pip is indented
            self._installing = True
            yield PackagesInstalling(text.count(",") + 1)
        elif self._installing and text.startswith((*_BROKE, "Successfully installed ")):
            self._installing = False
            yield PackagesInstalling(0)
        elif _REQUIREMENT.match(text):  # a package's name may be a measure's: `rouge-score`
            yield CLAIMED

    def _heading(self, heading: re.Match[str], writer: str) -> Iterator[Event]:
        name, total = file_name(heading["url"]), to_bytes(heading["total"])
        # Other programs announce archives too, but with no size and no indent.
        as_pip_does = total is not None or heading.string.startswith(" ")
        if name.endswith(".metadata"):
            yield from self._moved_on(writer)
        elif heading["verb"] == "Resuming download" or self._is_in_transit(name, writer):
            # A server that cannot resume sends the file again, under the usual heading.
            news = DownloadAdvanced("pip", name, "running", to_bytes(heading["done"]) or 0, total)
            yield self._fetching.put(writer, news)
        elif name.endswith(".whl") or (as_pip_does and name.endswith(_SOURCE_ARCHIVES)):
            yield from self._moved_on(writer)
            if heading["verb"] == "Using cached":
                yield DownloadAdvanced("pip", name, "cached", total_bytes=total, fresh=True)
            else:
                news = DownloadAdvanced("pip", name, total_bytes=total, fresh=True)
                yield self._fetching.put(writer, news)

    def _is_in_transit(self, name: str, writer: str) -> bool:
        last = self._fetching.get(writer)
        return last is not None and (last.name, last.state) == (name, "running")

    def _moved_on(self, writer: str) -> Iterator[Event]:
        last = self._fetching.pop(writer, None)
        if last and last.state == "running":
            yield DownloadAdvanced("pip", last.name, "done")


def _broke(last: DownloadAdvanced, text: str) -> bool:
    """An error that follows a bar with time left is that file's, whatever it says."""
    cut_short = last.remaining and "ERROR: " in text
    return last.state == "running" and bool(cut_short or any(words in text for words in _BROKE))


def _frame(name: str, text: str) -> DownloadAdvanced | None:
    """A bar's total is left alone: the heading's has more digits."""
    frame = _FRAME.match(text[text.rfind("|") + 1 :].lstrip("━ ╸╺?-\\/"))
    if frame is None:
        raw = _RAW_FRAME.match(text)
        if raw is None:
            return None
        done, total = int(raw[1]), int(raw[2]) or None
        return DownloadAdvanced("pip", name, "done" if done == total else "running", done, total)
    count, of, unit, speed, speed_unit, eta = frame.groups()
    remaining = clock_seconds(eta) if eta and eta != "-" else None
    return DownloadAdvanced(
        "pip",
        name,
        "done" if count == of and not remaining else "running",
        round(float(count) * _SCALE[unit]),
        None,
        float(speed) * _SCALE[speed_unit] if speed else None,
        remaining,
    )


def _closing(closing: re.Match[str]) -> Iterator[Event]:
    text = closing.string
    if text.startswith("  "):  # a build's own pip, filling a throw-away environment
        return
    if closing[1] == "installed":
        count = sum(1 for word in text[closing.end() :].split() if _PACKAGE.fullmatch(word))
        if not count:
            return
        yield PackagesInstalled("pip", count)
    yield finished(text[closing.start() :])
