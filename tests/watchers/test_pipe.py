import gzip
import json
import os
import subprocess
import time
from contextlib import closing

import pytest

from jobwatch.watchers.sources import open_source
from support.logs import JOBWATCH, jobwatch
from support.sources import Copy, eventually
from support.terminal import Terminal

BAR = "\r 70%|███████   | 7/10 [00:07<00:03,  1.00it/s]"


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(path := tmp_path / "fifo")
    return path


def test_a_fifo_is_waited_for_followed_and_ends_with_its_writer(fifo):
    with closing(open_source(str(fifo), follow=True)) as source:
        copy = Copy(source).update()
        assert copy.state.waiting
        with fifo.open("wb", buffering=0) as writer:
            writer.write(b"one\n")
            eventually(lambda: copy.update().data == b"one\n")
            assert (copy.state.waiting, copy.state.ended) == (None, False)
            time.sleep(0.1)  # a pause ends the backlog
            eventually(lambda: writer.write(b"live\n") and source.arrivals().times)
        eventually(lambda: copy.update().state.ended)
        assert copy.data.endswith(b"live\n")


def test_a_flood_is_taken_in_while_nobody_polls(fifo):
    with closing(open_source(str(fifo), follow=True)) as source:
        fifo.write_bytes(b"0123456789abcde\n" * 2**21)
        eventually(lambda: source.poll().ended)
        assert (source.poll().size, source.read(2**25 - 4, 9)) == (2**25, b"cde\n")


def test_a_report_waits_for_the_end_and_takes_no_times_from_the_pipe(fifo):
    with closing(open_source(str(fifo), follow=False)) as source:
        with fifo.open("wb", buffering=0) as writer:
            writer.write(b"one\n")
            eventually(lambda: source.raw.poll().size)
            assert not source.poll().caught_up
        assert Copy(source).update().data == b"one\n"
        assert source.arrivals().times == []


def test_binary_output_does_not_cost_a_watched_job_its_pipe(fifo):
    with closing(open_source(str(fifo), follow=True)) as source:
        fifo.write_bytes(bytes(range(256)))
        assert "binary" in eventually(lambda: source.poll().notice)


def test_compressed_standard_input_is_read():
    ran = jobwatch("summary", "--json", "-", input=gzip.compress(BAR.encode()), text=False)
    assert json.loads(ran.stdout)["bars"][0]["done"] == 7


def test_process_substitution_is_read():
    script = '"${@:2}" summary --json <(printf %s "$1")'
    ran = subprocess.run(
        ["bash", "-c", script, "bash", BAR, *JOBWATCH], capture_output=True, timeout=60
    )
    assert json.loads(ran.stdout)["bars"][0]["done"] == 7


def test_a_terminal_is_no_pipe():
    with Terminal([*JOBWATCH, "summary", "-"]) as terminal:
        assert terminal.wait_exit() == 2
        assert "standard input is a terminal" in terminal.text()


def test_keys_work_behind_a_pipe_and_leaving_passes_the_rest_through():
    with Terminal([*JOBWATCH, "tail", "-"], stdin=subprocess.PIPE) as terminal:
        with terminal.process.stdin as job:
            os.write(job.fileno(), b"quick start\n")
            terminal.wait_for("quick start")
            terminal.send("q")
            terminal.wait_for("the pipe is still open")
            os.write(job.fileno(), b"the rest\n")
            terminal.wait_for("the rest")
        assert terminal.wait_exit() == 0
        assert terminal.restored
