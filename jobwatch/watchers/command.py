"""A command of the user's, run on a pseudo-terminal so that it draws its bars."""

import fcntl
import os
import select
import shlex
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from jobwatch.model import caps
from jobwatch.model.source_state import SourceState
from jobwatch.watchers.stream import BLOCK, StreamSource
from jobwatch.watchers.transcript import Transcript

_USUAL_SIZE = os.terminal_size((120, 40))
_OUTPUT_MODES = 1
# What a command leaves running in the background may hold the terminal open for ever.
_GRACE_SECONDS = 0.25
_MOST_BYTES_AFTER_EXIT = 2**20


class CommandSource(StreamSource):
    """With a `terminal`, the pty stands in for it wholly, in a session of the command's own.

    Without one, the pty only takes the output, unchanged. The command keeps our standard input
    and stays in our process group, where the shell's job control reaches it.
    """

    def __init__(
        self, argv: Sequence[str], terminal: int | None, transcript: Transcript | None
    ) -> None:
        """Raises OSError if the command cannot be started."""
        name = shlex.join(argv)
        super().__init__(name if len(name) <= caps.NAME else f"{name[: caps.NAME - 1]}…")
        self.terminal = terminal
        self.transcript = transcript
        self.master, self._slave = os.openpty()
        self._transcribing = threading.Lock()
        self._size = _size_of(terminal)
        termios.tcsetwinsize(self.master, self._size[::-1])
        modes = termios.tcgetattr(self._slave if terminal is None else terminal)
        if terminal is None:
            modes[_OUTPUT_MODES] &= ~termios.OPOST
        termios.tcsetattr(self._slave, termios.TCSANOW, modes)
        self.process = subprocess.Popen(
            argv,
            stdin=self._slave if terminal is not None and os.isatty(0) else None,
            stdout=self._slave,
            stderr=self._slave,
            close_fds=False,  # as in `run -- train.py <(ls)`; our own are not inheritable
            start_new_session=terminal is not None,
            preexec_fn=None if terminal is None else _take_the_pty,
        )
        if transcript:
            transcript.begin(argv, self._size)

    def start(self) -> None:
        """Begin to take the output."""
        os.set_blocking(self.master, False)
        threading.Thread(target=self._drain, name="command output", daemon=True).start()
        threading.Thread(target=self._reap, name="command exit", daemon=True).start()

    def poll(self) -> SourceState:
        ended = self.ended.is_set()
        return SourceState(
            size=self.spool.size,
            modified=self.modified,
            notice=self.transcript_fault or self.spool.notice,
            alive=not ended,
            ended=ended,
            exit_status=self.process.returncode if ended else None,
        )

    @property
    def transcript_fault(self) -> str | None:
        if self.transcript and (error := self.transcript.error):
            return f"{self.transcript.path} is cut short: {error.strerror}"
        return None

    def send_signal(self, number: int, *, to_children: bool = False) -> None:
        with suppress(OSError):
            if self.process.returncode is not None:
                return
            if to_children and self.terminal is not None:
                os.killpg(self.process.pid, number)
            else:
                os.kill(self.process.pid, number)

    def match_terminal_size(self) -> None:
        if (size := _size_of(self.terminal)) == self._size:
            return
        with self._transcribing:
            self._size = size
            termios.tcsetwinsize(self.master, size[::-1])
            if self.transcript and self.process.returncode is None:
                self.transcript.resized(size)

    def _reap(self) -> None:
        self.process.wait()
        os.close(self._slave)  # held until now, as the command may close its own and open /dev/tty

    def _drain(self) -> None:
        while self.process.returncode is None and self._relay(_GRACE_SECONDS) is not None:
            if isinstance(self.copy_error, BrokenPipeError):
                self._break_the_pipe()
                break
        deadline, allowed = time.monotonic() + _GRACE_SECONDS, _MOST_BYTES_AFTER_EXIT
        while allowed > 0 and (count := self._relay(max(deadline - time.monotonic(), 0))):
            allowed -= count
        status = self.process.wait()
        if self.transcript:
            with self._transcribing:
                self.transcript.finish(status)
        self.end()

    def _relay(self, patience: float) -> int | None:
        """How many bytes came, or None if none can come any more."""
        if not select.select([self.master], [], [], patience)[0]:
            return 0
        try:
            data = os.read(self.master, BLOCK)
        except BlockingIOError:
            return 0
        except OSError:  # Linux's way to end a pty
            return None
        if self.transcript:
            with self._transcribing:
                # A player needs the CRs that a terminal would have added.
                raw = self.terminal is None
                self.transcript.output(data.replace(b"\n", b"\r\n") if raw else data)
        self.take(data)
        return len(data) or None

    def _break_the_pipe(self) -> None:
        """`| head` has seen enough, which the command would have learnt by writing."""
        self.send_signal(signal.SIGPIPE)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), self.master)  # closes the pty, but keeps the number ours


def _take_the_pty() -> None:
    fcntl.ioctl(1, termios.TIOCSCTTY, 0)


def _size_of(terminal: int | None) -> os.terminal_size:
    with suppress(OSError):
        if terminal is not None and all(size := os.get_terminal_size(terminal)):
            return size
    return _USUAL_SIZE
