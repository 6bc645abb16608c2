"""Wakes a reader as soon as this machine writes to a file."""

import atexit
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress

# watchfiles wakes up once a step, and reports a write within two.
_STEP_MS = 25
_STOP_SECONDS = 0.5
_MOUNTS = "/proc/self/mountinfo"
_SHARED = r"nfs|lustre|gpfs|beegfs|ceph|cifs|smb|9p|virtiofs|fuse|afs|panfs|wekafs|pvfs|dvs"


class FileEvents:
    """Only ever a hint: writes from other machines raise no event, and watches can run out.

    It watches the file and not its folder, so a thousand busy neighbours cost nothing.
    """

    def __init__(self, path: str, wake: Callable[[], None]) -> None:
        self._path = path
        self._wake = wake
        self._closed = False
        self._interrupted = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="file events", daemon=True)
        self._thread.start()
        # A thread that is inside watchfiles when Python shuts down aborts the process.
        atexit.register(self._join)

    def renew(self) -> None:
        """The path has come to name another file, and a watch stays with the one it was put on."""
        self._interrupted.set()

    def close(self) -> None:
        self._closed = True
        self._interrupted.set()

    def _join(self) -> None:
        self.close()
        self._thread.join(_STOP_SECONDS)

    def _watch(self) -> None:
        while True:
            self._interrupted.clear()
            if self._closed:
                return
            with suppress(Exception):
                self._relay_changes()
            self._interrupted.wait()

    def _relay_changes(self) -> None:
        # watchfiles holds the interpreter while it sets a watch, so a hung mount would freeze us.
        if is_on_a_shared_file_system(self._path):
            return

        import watchfiles

        for _ in watchfiles.watch(
            os.path.realpath(self._path),
            watch_filter=None,
            debounce=_STEP_MS,
            step=_STEP_MS,
            stop_event=self._interrupted,
            force_polling=False,
            recursive=False,
        ):
            self._wake()


def is_on_a_shared_file_system(path: str) -> bool:
    device = os.stat(path).st_dev
    mount = rf"\d+ \d+ {os.major(device)}:{os.minor(device)} .* - (?:{_SHARED})"
    with suppress(OSError), open(_MOUNTS, errors="replace") as mounts:
        return any(re.match(mount, line) for line in mounts)
    return False
