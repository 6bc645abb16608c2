"""Hands the user's terminal over to the command."""

import os
import select
import signal
import termios
import tty
from contextlib import suppress

from jobwatch.watchers.command import CommandSource

_CONTEXT_BYTES = 2_048
_TICK_SECONDS = 0.1
_LOCAL_MODES, _SPECIAL_KEYS = 3, 6


def in_the_foreground() -> bool:
    """Whether we have a terminal, and its keys are ours."""
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def pass_through(command: CommandSource, terminal: int) -> None:
    """Until the command ends. Its last lines are shown again, as they may hold a prompt."""
    message = "the command runs on, and has your keys now: Ctrl-C interrupts it"
    command.copy_to(terminal, message, context=_CONTEXT_BYTES)
    with suppress(OSError, termios.error):  # the terminal has gone
        while not command.ended.is_set():
            if not in_the_foreground():  # after Ctrl-Z and `bg`
                command.ended.wait(_TICK_SECONDS)
            elif _relay_keys_in_raw_mode(command, terminal):
                _suspend(command)
    command.ended.wait()


def _relay_keys_in_raw_mode(command: CommandSource, terminal: int) -> bool:
    """True if it was Ctrl-Z that ended it."""
    modes = termios.tcgetattr(terminal)
    tty.setraw(terminal, termios.TCSADRAIN)
    try:
        return _relay_keys(command, terminal)
    finally:
        termios.tcsetattr(terminal, termios.TCSADRAIN, modes)


def _relay_keys(command: CommandSource, terminal: int) -> bool:
    keys = b""
    while not command.ended.is_set():
        command.match_terminal_size()
        waiting = [command.master] if keys else []
        readable, writable, _ = select.select([terminal], waiting, [], _TICK_SECONDS)
        if readable:
            if not (typed := os.read(terminal, 4_096)):
                raise OSError("hung up")
            if _asks_to_suspend(typed, command):
                return True
            keys += typed
        if writable:
            with suppress(BlockingIOError):
                keys = keys[os.write(command.master, keys) :]
    return False


def _asks_to_suspend(typed: bytes, command: CommandSource) -> bool:
    modes = termios.tcgetattr(command.master)
    return bool(modes[_LOCAL_MODES] & termios.ISIG) and typed == modes[_SPECIAL_KEYS][termios.VSUSP]


def _suspend(command: CommandSource) -> None:
    """The kernel will not, as no shell leads the command's session."""
    command.send_signal(signal.SIGSTOP, to_children=True)
    os.killpg(0, signal.SIGTSTP)
    command.send_signal(signal.SIGCONT, to_children=True)
