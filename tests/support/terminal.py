"""Runs a command on a real pseudo-terminal, and shows what a person would see there."""

import codecs
import fcntl
import os
import re
import select
import signal
import subprocess
import termios
import time
from contextlib import suppress

import pyte

PATIENCE = 60

_ESCAPE = re.compile(r"(\x1b(?:\[[ -?]*[@-~]|[\]P_].*?(?:\x07|\x1b\\)))", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b(?:\[[ -?]*|[\]P_][^\x07\x1b]*\x1b?)?\Z")
# pyte prints or misreads the others: keyboard protocols, mode queries, colours with colons.
_UNDERSTOOD = re.compile(r"\x1b(?:\[(?:[\d;]*[@-Za-bd-mr]|\?[\d;]*[hl])|\][02];.*)", re.DOTALL)
_INHERITED_LOOKS = ("COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR", "COLORTERM", "LC_ALL", "TMUX")


class Terminal:
    """`size` is (columns, rows). `env` adds to ours, and None unsets. `stdin` is as Popen's."""

    def __init__(self, argv, size=(80, 24), env=None, stdin=None, cwd=None):
        self.raw = b""
        self._main, self._alternate = pyte.Screen(*size), pyte.Screen(*size)
        self._show(self._main)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""
        self._master, self._slave = os.openpty()
        self.resize(*size)
        self._first_modes = termios.tcgetattr(self._slave)
        env = {
            **os.environ,
            **dict.fromkeys(_INHERITED_LOOKS),
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            **(env or {}),
        }
        self.process = subprocess.Popen(
            [str(word) for word in argv],
            stdin=self._slave if stdin is None else stdin,
            stdout=self._slave,
            stderr=self._slave,
            cwd=cwd,
            env={name: str(value) for name, value in env.items() if value is not None},
            start_new_session=True,
            preexec_fn=_become_like_a_login,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.hang_up()

    @property
    def on_alternate_screen(self):
        return self.screen is self._alternate

    @property
    def restored(self):
        """Whether a shell would find the terminal as it left it."""
        modes_are_back = termios.tcgetattr(self._slave) == self._first_modes
        return modes_are_back and not self.on_alternate_screen and not self.screen.cursor.hidden

    def text(self):
        """The screen as of the last wait."""
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        columns = range(self.screen.columns)
        return "\n".join("".join(row[x].data for x in columns).rstrip() for row in rows)

    def send(self, keys):
        os.write(self._master, keys.encode())

    def resize(self, columns, rows):
        for screen in (self._main, self._alternate):
            screen.resize(rows, columns)
        termios.tcsetwinsize(self._master, (rows, columns))

    def hang_up(self):
        """As when an SSH connection drops."""
        if self._master is not None:
            os.close(self._slave)
            os.close(self._master)
            self._master = None

    def wait_for(self, wanted, timeout=PATIENCE):
        """Until a text, or a compiled pattern, is on the screen. Returns the match."""
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted
        return self.wait_until(lambda: pattern.search(self.text()), timeout, repr(wanted))

    def wait_until(self, condition, timeout=PATIENCE, what="the condition"):
        """Until `condition()` gives something true, which is returned."""
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            assert time.monotonic() < deadline, f"waited in vain for {what}:\n{self.text()}"
            self._receive(0.02)
        return result

    def wait_exit(self, timeout=PATIENCE):
        """The exit status, negative for a signal. All output is on the screen by then."""
        self.wait_until(lambda: self.process.poll() is not None, timeout, "the exit")
        while self._receive(0.05):
            pass
        return self.process.returncode

    def _receive(self, seconds):
        if not select.select([] if self._master is None else [self._master], [], [], seconds)[0]:
            return False
        data = b""
        with suppress(OSError):
            data = os.read(self._master, 65_536)
        self.raw += data
        text = self._unfinished + self._decoder.decode(data)
        cut = _UNFINISHED.search(text)
        self._unfinished = cut[0] if cut else ""
        for number, piece in enumerate(_ESCAPE.split(text.removesuffix(self._unfinished))):
            self._draw(piece, is_escape=number % 2)
        return bool(data)

    def _draw(self, piece, is_escape):
        if piece == "\x1b[?1049h":
            self._alternate.reset()
            self._show(self._alternate)
        elif piece == "\x1b[?1049l":
            self._show(self._main)
        elif not is_escape or _UNDERSTOOD.fullmatch(piece):
            self._stream.feed(piece)
            # One cursor serves both screens.
            self._main.cursor.hidden = self._alternate.cursor.hidden = self.screen.cursor.hidden

    def _show(self, screen):
        self.screen, self._stream = screen, pyte.Stream(screen)


def _become_like_a_login():
    fcntl.ioctl(1, termios.TIOCSCTTY, 0)
    heed_signals()


def heed_signals():
    """For a child: a test run in the background, or under nohup, hands these down as ignored."""
    for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGTSTP", "SIGUSR1"):
        signal.signal(signal.Signals[name], signal.SIG_DFL)
