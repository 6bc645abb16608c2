"""The writers whose next line one format has asked for."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from jobwatch.model import caps
from jobwatch.parsers.line import Line
from jobwatch.parsers.passage import Passage

# A writer that stays silent for this many lines, and two turns of the others, is not waited for.
_PATIENCE = 2_000
# A general format does not wait out a whole run of lines that other formats claim.
_PATIENCE_WHEN_OWED = 200
_LINES_BETWEEN_SWEEPS = 1_024


class Waits(Struct):
    due: dict[str, int] = field(default_factory=dict)
    """By writer: at which count of lines it is given up."""
    _lines: int = 0
    """Since nobody was waited for."""
    _next_sweep: int = 0
    _left: int = 0
    """For how many more lines the one in hand would have been waited for."""

    def lines(self, wanted: Iterable[Line], passage: Passage) -> Iterator[Line]:
        """`wanted`, and between them the lines that are waited for by then."""
        due, before = self.due, None
        for line in (*wanted, None):
            while due and (before := passage.after(before)) and before is not line:
                if self._take(before) >= 0:
                    yield before
            if line is None:
                return
            if due:
                self._take(line)
            yield line
            before = line

    def ask(self, writer: str, patience: int | None = None) -> None:
        due = self.due
        if not due:
            self._lines, self._next_sweep = 0, _LINES_BETWEEN_SWEEPS
        if len(due) < caps.RANKS:
            due[writer] = self._lines + (patience or _PATIENCE + 2 * len(due))

    def still_owed(self, writer: str) -> None:
        """The awaited line in hand went to another format."""
        if self._left > 0:
            self.ask(writer, min(self._left, _PATIENCE_WHEN_OWED))

    def _take(self, line: Line) -> int:
        due = self.due
        self._lines = now = self._lines + 1
        self._left = left = due.pop(line.place.origin.label, 0) - now
        if now >= self._next_sweep:
            self._next_sweep = now + _LINES_BETWEEN_SWEEPS + 2 * len(due)
            for writer in [writer for writer, deadline in due.items() if deadline <= now]:
                del due[writer]
        return left
