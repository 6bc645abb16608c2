"""Files that were fetched, and packages that were installed."""

from copy import copy
from typing import Literal, Self

from msgspec import Struct, field
from msgspec.structs import replace

from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.progress_samples import ProgressSamples, Tick
from jobwatch.model.section import Capped, Event, Section, clone

DownloadState = Literal["running", "done", "cached", "failed"]


class DownloadAdvanced(Event, frozen=True):
    """News of one file. None leaves a size as it was; `fresh` begins the file anew.

    The other figures are of the moment, so a bar's frame leaves no trace once the next is here.
    """

    tool: str
    name: str
    state: DownloadState = "running"
    done_bytes: float | None = None
    total_bytes: float | None = None
    rate: float | None = None
    remaining: float | None = None
    percent: float | None = None
    """For a tool that counts something other than bytes."""
    fresh: bool = False
    key: str | None = None
    """What tells this file from the writer's others, where its name does not."""


class BatchAdvanced(Event, frozen=True):
    """This writer's tool fetches its files side by side, so their sum is how far it is."""

    tool: str
    all_named: bool = True
    unassigned_bytes: float = 0
    """What has come of files that have no count of their own."""


class DownloadsEnded(Event, frozen=True):
    """Every file that this writer's tool was still fetching ended in this way."""

    tool: str
    state: DownloadState = "done"


class PackagesInstalling(Event, frozen=True):
    """How many are being installed now; 0 once that is over."""

    count: int


class PackagesInstalled(Event, frozen=True):
    tool: str
    count: int


class Download(Struct, gc=False):
    tool: str
    name: str
    place: Place
    state: DownloadState = "running"
    done_bytes: float | None = None
    total_bytes: float | None = None
    rate: float | None = None
    remaining: float | None = None
    percent: float | None = None

    @property
    def fraction(self) -> float | None:
        if self.state in ("done", "cached"):
            return 1
        if self.done_bytes is not None and self.total_bytes:
            return self.done_bytes / self.total_bytes
        return None if self.percent is None else min(self.percent / 100, 1)

    def advance(self, news: DownloadAdvanced, place: Place) -> None:
        self.place = place
        if self.state == "cached" and news.state == "done":  # docker says both of one layer
            return
        self.state = news.state
        self.rate, self.remaining, self.percent = news.rate, news.remaining, news.percent
        if news.total_bytes is not None:
            self.total_bytes = news.total_bytes
        if news.done_bytes is not None:
            self.done_bytes = news.done_bytes
        total = self.total_bytes
        # The two sizes may be rounded differently.
        if total and (news.state == "done" or (self.done_bytes or 0) > total):
            self.done_bytes = total


class Batch(Struct):
    news: BatchAdvanced
    place: Place
    samples: ProgressSamples = field(default_factory=ProgressSamples)

    @property
    def whose(self) -> tuple[str, str]:
        return self.news.tool, self.place.origin.label


class Downloads(Section):
    """In order of their start. A file that is fetched twice is listed twice."""

    handles = (
        DownloadAdvanced,
        BatchAdvanced,
        DownloadsEnded,
        PackagesInstalling,
        PackagesInstalled,
    )

    items: Capped[int, Download] = field(
        default_factory=lambda: Capped(caps.DOWNLOADS, "downloads")
    )
    batch: Batch | None = None
    installing: int = 0
    installed: int = 0
    place: Place | None = None
    _begun: int = 0
    _fetched_bytes: float = 0
    _numbers: dict[tuple[str, str, str], int] = field(default_factory=dict)
    """By tool, writer and key: where in `items` more news of a file belongs."""

    def apply(
        self,
        event: DownloadAdvanced
        | BatchAdvanced
        | DownloadsEnded
        | PackagesInstalling
        | PackagesInstalled,
        place: Place,
    ) -> None:
        if isinstance(event, DownloadAdvanced):
            key = (event.tool, place.origin.label, (event.key or event.name)[: caps.NAME])
            if event.fresh or self._numbers.get(key) not in self.items:
                self._begin(key, event.name, place)
            self._advance(self._numbers[key], event, place)
            self.place = place
        elif isinstance(event, BatchAdvanced):
            self._sample(Batch(event, place))
        elif isinstance(event, DownloadsEnded):
            self._end(event, place)
        elif isinstance(event, PackagesInstalling):
            self.installing = event.count
        else:
            self.installed += event.count
            self.place = place

    def copy(self) -> Self:
        items, batch = copy(self.items), clone(self.batch)
        return replace(self, items=items, batch=batch, _numbers=dict(self._numbers))

    def files_of(self, batch: Batch) -> list[Download]:
        numbers = (number for key, number in self._numbers.items() if key[:2] == batch.whose)
        files = (self.items[number] for number in numbers if number in self.items)
        return [each for each in files if each.state != "cached"]

    def _sample(self, batch: Batch) -> None:
        if self.batch and self.batch.whose == batch.whose:
            batch.samples = self.batch.samples
        fetched = self._fetched_bytes + batch.news.unassigned_bytes
        batch.samples.note(Tick(fetched, batch.place.time, batch.place.offset), None)
        self.batch = batch

    def _advance(self, number: int, news: DownloadAdvanced, place: Place) -> None:
        """A Download is replaced rather than changed, so that copies can share it."""
        download = self.items[number] = replace(self.items[number])
        before = download.done_bytes or 0
        download.advance(news, place)
        self._fetched_bytes += (download.done_bytes or 0) - before

    def _begin(self, key: tuple[str, str, str], name: str, place: Place) -> None:
        self._begun += 1
        self._numbers.pop(key, None)
        self._numbers[key] = self._begun
        if len(self._numbers) > self.items.cap:
            del self._numbers[next(iter(self._numbers))]
        self.items.put(self._begun, Download(key[0], name[: caps.NAME], place))

    def _end(self, event: DownloadsEnded, place: Place) -> None:
        whose = (event.tool, place.origin.label)
        if self.batch and self.batch.whose == whose:
            self.batch = None
        self._numbers = {key: number for key, number in self._numbers.items() if key[:2] != whose}
        for number, each in self.items.items():
            if each.state == "running" and (each.tool, each.place.origin.label) == whose:
                self._advance(
                    number, DownloadAdvanced(each.tool, each.name, event.state), each.place
                )
                self.place = place
