"""The base of formats whose header names the columns of the rows that follow it."""

from collections.abc import Iterator

from jobwatch.model import caps
from jobwatch.model.gpus import GpuSampled
from jobwatch.model.section import Capped, Event
from jobwatch.parsers.format import KEEP_READING, Format
from jobwatch.parsers.line import Line

# A monitor may run in the background of a job that prints too.
PATIENCE_LINES = 20


class Monitor(Format):
    def __init__(self) -> None:
        self._tables: Capped[str, tuple[list[str], int]] = Capped(caps.RANKS, "writers")
        """By writer: the columns, and how many more lines that are no row it takes to give up."""

    def columns(self, text: str) -> list[str] | None:
        """None unless `text` is a header."""
        raise NotImplementedError

    def sample(self, columns: list[str], text: str) -> GpuSampled | None:
        """None unless `text` is a row."""
        raise NotImplementedError

    def parse(self, line: Line) -> Iterator[Event]:
        writer = line.place.origin.label
        columns, patience = self._tables.pop(writer, ([], 0))
        if columns and (sample := self.sample(columns, line.text)):
            patience = PATIENCE_LINES
            yield sample
        elif header := self.columns(line.text):
            columns, patience = header, PATIENCE_LINES
        else:
            patience -= 1
        if patience > 0:
            self._tables.put(writer, (columns, patience))
            yield KEEP_READING
