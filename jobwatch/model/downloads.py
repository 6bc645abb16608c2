"""Files that were fetched, and packages that were installed."""

from dataclasses import dataclass, field
from typing import Literal

from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.section import Capped, Event, Section

DownloadState = Literal["running", "done", "cached", "failed"]


@dataclass(slots=True)
class DownloadAdvanced(Event):
    """News of one file; None leaves a figure as it was. `fresh` begins it anew."""

    tool: str
    name: str
    state: DownloadState = "running"
    done_bytes: float | None = None
    total_bytes: float | None = None
    rate: float | None = None
    remaining: float | None = None
    fresh: bool = False


@dataclass(slots=True)
class PackagesInstalled(Event):
    tool: str
    count: int


@dataclass
class Download:
    tool: str
    name: str
    place: Place
    state: DownloadState = "running"
    done_bytes: float | None = None
    total_bytes: float | None = None
    rate: float | None = None
    remaining: float | None = None


@dataclass
class Downloads(Section):
    """In order of their start. A file that is fetched twice is listed twice."""

    handles = (DownloadAdvanced, PackagesInstalled)

    items: Capped[int, Download] = field(
        default_factory=lambda: Capped(caps.DOWNLOADS, "downloads")
    )
    installed: int = 0
    place: Place | None = None
    _begun: int = 0
    _by_name: dict[tuple[str, str], int] = field(default_factory=dict)

    def apply(self, event: DownloadAdvanced | PackagesInstalled, place: Place) -> None:
        self.place = place
        if isinstance(event, PackagesInstalled):
            self.installed += event.count
            return
        known = None if event.fresh else self._by_name.get((event.tool, event.name))
        download = self._begin(event, place) if known is None else self.items[known]
        download.place = place
        download.state = event.state
        if event.total_bytes is not None:
            download.total_bytes = event.total_bytes
        if event.done_bytes is not None:
            download.done_bytes = event.done_bytes
        elif event.state == "done" and download.total_bytes is not None:
            download.done_bytes = download.total_bytes
        if event.rate is not None:
            download.rate = event.rate
        download.remaining = event.remaining

    def _begin(self, event: DownloadAdvanced, place: Place) -> Download:
        if len(self.items) == self.items.cap:
            number, oldest = next(iter(self.items.items()))
            if self._by_name.get((oldest.tool, oldest.name)) == number:
                del self._by_name[oldest.tool, oldest.name]
        self._begun += 1
        self._by_name[event.tool, event.name] = self._begun
        return self.items.put(self._begun, Download(event.tool, event.name[: caps.NAME], place))
