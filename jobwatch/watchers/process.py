"""Whether a process that jobwatch did not start still runs."""

import os
from contextlib import suppress
from pathlib import Path


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)  # signal 0 only asks
    except ProcessLookupError:
        return False
    except PermissionError:  # another user's
        pass
    with suppress(OSError):  # a zombie has ended, though its parent has yet to notice
        return not Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z")
    return True
