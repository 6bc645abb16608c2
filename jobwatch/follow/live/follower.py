"""Reads a source as it grows, and gives Views of it."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from jobwatch.follow.cache.keeper import Keeper
from jobwatch.follow.live.bookmark import Bookmark
from jobwatch.follow.live.ends import are_apart, job_from_the_ends
from jobwatch.follow.log import stamps
from jobwatch.follow.log.last_lines import LastLines
from jobwatch.follow.log.line_index import LineIndex
from jobwatch.model.job import Job
from jobwatch.model.source_state import SourceState
from jobwatch.model.view import View
from jobwatch.parsers.format import Format
from jobwatch.parsers.reader import Reader
from jobwatch.watchers.source import Source

BLOCK = 65_536
_FAR_BEHIND = 1 << 20
_FETCH_SECONDS = 0.005


class Follower:
    """For one thread at a time."""

    def __init__(
        self,
        source: Source,
        user_formats: Sequence[Format] = (),
        *,
        skim: bool = True,
        cached: bool = False,
        index: LineIndex | None = None,
    ) -> None:
        """`index` is an empty one that a screen already holds: another would mean a new log."""
        self.source = source
        self.state = SourceState()
        self.user_formats = user_formats
        self._new_reader = partial(Reader, user_formats, skim=skim)
        self._keeper = Keeper(source, user_formats, wanted=cached and skim)
        self._begin(index)

    def _begin(self, index: LineIndex | None = None) -> None:
        self.reader = self._new_reader()
        self.index = index or LineIndex(self.source)
        self._last_lines = LastLines(self.source.read)
        self.resumed = False
        """Another follower read the start."""

    @property
    def behind(self) -> int:
        return self.state.size - self.reader.offset

    def poll(self) -> bool:
        """Look at the source. True if it began anew, and with it the Job."""
        before, self.state = self.state, self.source.poll()
        if restarted := before.generation != self.state.generation:
            self._begin()
            self._keeper.known_offset = 0
        untouched = not self.reader.offset and not before.size
        if untouched and (bookmark := self._keeper.load(self.state)):
            self.resume(bookmark)
        return restarted

    def bookmark(self) -> Bookmark:
        return Bookmark(self.reader, self.index.marks())

    def resume(self, bookmark: Bookmark) -> None:
        """Before anything has been read."""
        self.reader, self.resumed = bookmark.reader, True
        self.index.take_up(bookmark.marks)
        self._keeper.known_offset = self.reader.offset

    def read_block(self) -> bytes:
        """Parse the next block that the last poll saw, and return it."""
        if self.behind <= 0:
            return b""
        data = self.source.read(self.reader.offset, min(BLOCK, self.behind))
        self.reader.feed(data)
        self.index.add(data)
        return data

    def read_until(self, deadline: float, called_away: Callable[[], bool] = lambda: False) -> bool:
        """The read loop of every command. True once all that the source holds has been read."""
        self.poll()
        while not called_away():
            if not self.read_block():
                if self.state.caught_up:
                    if self._keeper.is_due(self.reader.offset):
                        self._keeper.save(self.bookmark(), self.state)
                    return True
                time.sleep(_FETCH_SECONDS)
                self.poll()
            if time.monotonic() >= deadline:
                return self.state.caught_up and self.behind <= 0
        return False

    def catch_up(self) -> View:
        self.read_until(math.inf)
        return self.view()

    def glance(self) -> View:
        """Provisional, from the log's ends; or the whole truth, if that is as soon had."""
        self.poll()
        while not self.state.caught_up:
            time.sleep(_FETCH_SECONDS)
            self.poll()
        if not are_apart(self.behind):
            return self.catch_up()
        size = self.state.size
        job = job_from_the_ends(self.source, size, self.user_formats)
        return replace(self._view_with(job, size), provisional=True)

    def loading_view(self) -> View:
        """For a log that is not yet read: half of one has no verdict."""
        share = self.reader.offset / max(self.state.size, 1)
        return View(self.source.name, source=self.state, loading=True, loaded=share)

    def view(self) -> View:
        """With much left to read, it spares itself the newest lines, which are the dearest."""
        view = self.view_of(self.reader.settled() if self.behind > _FAR_BEHIND else self.reader)
        if self.behind > 0:  # how the source ended says nothing of this part of its text
            view = replace(view, source=replace(self.state, ended=False, exit_status=None))
        return view

    def view_of(self, reader: Reader) -> View:
        return self._view_with(reader.snapshot(), reader.offset)

    def _view_with(self, job: Job, end: int) -> View:
        source, start = self.source, max(end - stamps.WINDOW, 0)
        ending = source.read(start, end - start)
        head = source.read(0, end - start)
        return View(
            source.name,
            job,
            self.state,
            end,
            source.arrivals().until(end),
            stamps.first_stamp(head),
            stamps.last_stamp(ending),
            ending=ending,
            loose_span=stamps.loose_span(head, ending),
            last_lines=self._last_lines.of(job, end),
        )
