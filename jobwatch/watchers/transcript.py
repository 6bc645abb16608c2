"""Files that keep what a command printed: as it came, or as an asciicast recording."""

import codecs
import json
import os
import shlex
import time
from collections.abc import Sequence
from contextlib import suppress

from jobwatch.watchers.stream import write_all

# JSON holds only text, so bytes that are no UTF-8 become Latin-1, as the parsers read them too.
_STRAY_BYTES = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
_LONGEST_COMMAND = 4_096  # readers look for the header's end in the first 64 KiB


class Transcript:
    """Unbuffered, so that `kill -9` loses nothing. Once it is open, no fault is raised."""

    def __init__(self, path: str, *, overwrite: bool = False, mode: int = 0o666) -> None:
        self.path = path
        self.error: OSError | None = None
        self._is_new = not os.path.lexists(path)
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | (0 if overwrite else os.O_EXCL), mode)
        self._size = 0

    def abandon(self) -> None:
        """The command could not be started, so leave everything as it was."""
        os.close(self._file)
        if self._is_new:
            with suppress(OSError):
                os.unlink(self.path)

    def begin(self, argv: Sequence[str], size: os.terminal_size) -> None:
        self._cut()

    def output(self, data: bytes) -> None:
        self._write(data)

    def resized(self, size: os.terminal_size) -> None:
        pass

    def finish(self, exit_status: int) -> None:
        try:
            os.close(self._file)
        except OSError as error:  # NFS reports a full disk only now
            self.error = self.error or error

    def _write(self, data: bytes) -> None:
        if self.error:
            return
        try:
            write_all(self._file, data)
            self._size += len(data)
        except OSError as error:
            self.error = error
            self._cut()

    def _cut(self) -> None:
        """Back to the last whole write: half an event would make other players refuse the file."""
        with suppress(OSError):
            os.ftruncate(self._file, self._size)


class Recording(Transcript):
    """Asciicast v2, which every asciinema plays, with v3's `x` event for the exit status."""

    def begin(self, argv: Sequence[str], size: os.terminal_size) -> None:
        super().begin(argv, size)
        self._began = time.monotonic()
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._write_line(
            {
                "version": 2,
                "width": size.columns,
                "height": size.lines,
                "timestamp": int(time.time()),
                "command": shlex.join(argv)[:_LONGEST_COMMAND],
                "env": {"TERM": os.environ.get("TERM", "")},
            }
        )

    def output(self, data: bytes) -> None:
        self._event("o", self._decoder.decode(data))

    def resized(self, size: os.terminal_size) -> None:
        self._event("r", f"{size.columns}x{size.lines}")

    def finish(self, exit_status: int) -> None:
        self._event("o", self._decoder.decode(b"", final=True))
        self._event("x", str(exit_status))
        super().finish(exit_status)

    def _event(self, code: str, text: str) -> None:
        if text:
            self._write_line([round(time.monotonic() - self._began, 6), code, text])

    def _write_line(self, value: object) -> None:
        line = json.dumps(value, ensure_ascii=False) + "\n"
        try:
            self._write(line.encode())
        except UnicodeEncodeError:
            self._write(line.translate(_STRAY_BYTES).encode())
