"""A file on a local or shared file system."""

import os

from jobwatch.errors import UserError
from jobwatch.model.source_state import SourceState
from jobwatch.watchers.source import Source


class FileSource(Source):
    def __init__(self, name: str) -> None:
        self.name = name

    def poll(self) -> SourceState:
        try:
            status = os.stat(self.name)
        except OSError as error:
            raise UserError(f"cannot read {self.name}: {error.strerror}") from error
        return SourceState(size=status.st_size, modified=status.st_mtime)

    def read(self, offset: int, count: int) -> bytes:
        with open(self.name, "rb") as file:
            return os.pread(file.fileno(), count, offset)
