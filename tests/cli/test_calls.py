"""Wrong calls, and what each command has to load."""

import os
import subprocess
import sys

import pytest

from support.logs import JOBWATCH, SAMPLES, jobwatch

LOG = SAMPLES / "recorded/trainer.log"


def assert_refused(result, *words):
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert all(word in line for word in words), line


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ([], "name a command"),
        (["tial", LOG], "tial"),
        (["tail"], "SOURCE"),
        (["tail", "--nope", LOG], "--nope"),
        (["tail", "--gpu", LOG, LOG], "one job"),
        (["summary", "missing.log"], "missing.log"),
        (["replay", SAMPLES], "one log"),
        (["replay", "--speed", "0", LOG], "not a speed"),
        (["replay", "--from", "soon", LOG], "end-10m"),
        (["wait", "--timeout", "soon", LOG], "not a duration"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(call, named):
    assert_refused(jobwatch(*call), named)


@pytest.mark.parametrize("command", ["tail", "summary", "replay", "wait", "formats"])
def test_a_binary_file_gets_one_line_and_status_2(command):
    assert_refused(jobwatch(command, os.path.realpath(sys.executable)), "not a log")


def imported_by(*call):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *JOBWATCH[1:], *call], capture_output=True, text=True
    )
    assert result.returncode == 0
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_help_and_summary_do_not_load_textual():
    assert not imported_by("--help") & {"textual", "rich", "jobwatch.parsers"}
    assert imported_by("summary", LOG) & {"textual", "rich"} == {"rich"}


def test_version():
    assert jobwatch("--version").stdout.startswith("jobwatch 0.")
