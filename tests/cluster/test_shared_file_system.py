import signal
from pathlib import Path

import pytest

from support.cluster import JOBWATCH
from support.crashes import CRASH
from support.services import EventlessMount, running
from support.terminal import Terminal


@pytest.fixture
def mount():
    with running(EventlessMount) as mount:
        yield mount


def test_a_log_that_appears_and_grows_with_no_event_is_followed(mount):
    with Terminal([*JOBWATCH, "tail", "--plain", mount.view / "job.log"], (200, 50)) as terminal:
        terminal.wait_for("waiting for the file to appear")
        with (mount.back / "job.log").open("w", buffering=1) as log:
            log.write("sharding:  40%|####      | 4/10 [00:04<00:06,  1.00it/s]\n")
            terminal.wait_for("sharding")
            log.write(CRASH)
            terminal.wait_for("KeyError: 7")


def test_a_hung_mount_does_not_freeze_the_keys(mount):
    (mount.back / "job.log").write_text("all is well\n")
    with Terminal([*JOBWATCH, "tail", mount.view / "job.log"]) as terminal:
        terminal.wait_for("all is well")
        (mount.back / "job.log").write_text("all is well\nso far\n")
        terminal.wait_for("so far")
        mount.process.send_signal(signal.SIGSTOP)
        try:
            terminal.wait_until(lambda: is_waiting_for_fuse(terminal.process.pid))
            terminal.send("q")
            terminal.wait_until(lambda: terminal.restored)
        finally:
            mount.process.send_signal(signal.SIGCONT)
        assert terminal.wait_exit() == 0


def is_waiting_for_fuse(pid):
    waits = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/wchan")]
    return any("request_wait_answer" in wait or "fuse" in wait for wait in waits)
