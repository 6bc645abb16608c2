"""What the tests of cluster sources share."""

import json
import subprocess
import sys
from contextlib import suppress

import psutil

from support.services import until

JOBWATCH = [sys.executable, "-m", "jobwatch"]

NVIDIA_SMI = """\
echo 'index, name, utilization.gpu [%], memory.used [MiB], memory.total [MiB], temperature.gpu, power.draw [W], power.limit [W]'
echo '0, NVIDIA L40S, 83 %, 30120 MiB, 46068 MiB, 58, 271.40 W, 350.00 W'
echo $$ > "$0.pid"
exec sleep 600"""
"""A stand-in, with invented values. It leaves its process id in `nvidia-smi.pid`."""


def jobwatch(*arguments, timeout=120):
    argv = [*JOBWATCH, *map(str, arguments)]
    done = subprocess.run(
        argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout
    )
    assert "Traceback" not in done.stderr, done.stderr  # its exit status would pass for a failure
    return done


def summaries(*sources):
    done = jobwatch("summary", "--json", *sources)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def refusal(*arguments):
    """The one line with which jobwatch turns a call down."""
    done = jobwatch(*arguments)
    assert done.returncode == 2, done.stdout + done.stderr
    (line,) = done.stderr.splitlines()
    return line


def content(source):
    return source.read(0, source.poll().size)


def state_when(source, condition):
    return until(lambda: condition(state := source.poll()) and state, f"a state of {source.name}")


def process_in(pid_file):
    return psutil.Process(int(until(lambda: pid_file.exists() and pid_file.read_text())))


def wait_until_gone(*processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    until(lambda: not any(map(alive, processes)), f"the end of {processes}")
