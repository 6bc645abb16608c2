"""Which logs are worth caching, and when."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jobwatch.follow.live.bookmark import Bookmark
from jobwatch.model.source_state import SourceState
from jobwatch.parsers.format import Format
from jobwatch.watchers.source import Source

if TYPE_CHECKING:
    from jobwatch.follow.cache.bookmarks import Bookmarks

WORTH_CACHING = 2 << 20
_WORTH_SAVING_AGAIN = 256 << 10
_SAVE_SECONDS = 120


class Keeper:
    def __init__(self, source: Source, user_formats: Sequence[Format], *, wanted: bool) -> None:
        self._source, self._user_formats, self._wanted = source, user_formats, wanted
        self._saved_at = -math.inf
        self.known_offset = 0
        """How far the log had been read before: only what lies beyond is worth saving."""

    def load(self, state: SourceState) -> Bookmark | None:
        kept = self._bookmarks(state)
        return kept.load(state) if kept else None

    def is_due(self, offset: int) -> bool:
        grown = offset - self.known_offset >= _WORTH_SAVING_AGAIN
        return self._wanted and grown and time.monotonic() > self._saved_at + _SAVE_SECONDS

    def save(self, bookmark: Bookmark, state: SourceState) -> None:
        if kept := self._bookmarks(state):
            bookmark.reader.snapshot()  # so that the end, too, has been read
            kept.save(bookmark, state)
            self._saved_at, self.known_offset = time.monotonic(), bookmark.reader.offset

    def _bookmarks(self, state: SourceState) -> "Bookmarks | None":
        """Only for a big log that will be there again, and is not still being fetched."""
        if not self._wanted or state.size < WORTH_CACHING:
            return None
        from jobwatch.follow.cache import bookmarks, folder

        name = self._source.name
        fleeting = name == "-" or name.startswith("/dev/") or state.alive or state.recorded
        self._wanted = state.caught_up and not fleeting and not folder.is_turned_off()
        return bookmarks.Bookmarks(self._source, self._user_formats) if self._wanted else None
