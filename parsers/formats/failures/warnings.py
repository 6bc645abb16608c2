"""Warnings, less the ones that every healthy job prints."""

import re
from collections.abc import Iterator

from jobwatch.model.alerts import Warned
from jobwatch.model.section import Event
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.formats.failures.glue import unglued
from jobwatch.parsers.formats.failures.wording import phrases
from jobwatch.parsers.line import Line

_PYTHON = re.compile(r"\S{1,400}:\d{1,9}: (\w{0,60}Warning: .+)")
_PLAIN = re.compile(r"(?:\[W[^\]]{1,200}\] )?(?:[\w.-]{1,40}: )?(?:[Ww]arning|WARNING): ")
_SOURCE = re.compile(r"^(?:Warning: |[:! ]+|\w{1,60}\.py L\d+: )")
_BOILERPLATE = phrases(
    "Setting OMP_NUM_THREADS", "Running pip as the 'root' user", "You are using pip version",
    "destroy_process_group", "process group has NOT been destroyed", "leaked semaphore",
    "closing signal", "death signal", "All log messages before absl", "Could not find TensorRT",
    "async_io", "If libaio is", "sparse_attn", "not yet implemented", "password will be stored",
    "ASYNC_ERROR_HANDLING", "ALLOC_CONF is deprecated", "Repo card metadata", "CUTLASS_PATH",
    "apt does not have a stable CLI", r"^\W*$", r"^\s", r"^Traceback \(", '^File "',
)  # fmt: skip


class Warnings(Format):
    name = "warnings"
    reads = "Python's warnings, and lines logged as warnings"
    checked_against = "real output"
    literals = ("arning: ", "WARN")
    literals_decide = True
    examples = (
        Example(
            "/env/fit/io.py:41: UserWarning: 3 workers on 2 cores\n  warnings.warn(text)\n"
            "/env/fit/io.py:41: UserWarning: 8 workers on 2 cores",
            {"alerts": [{"text": "UserWarning: 3 workers on 2 cores", "count": 2}]},
        ),
        Example(
            "2026-02-03 08:15:00,100 - fit - WARNING - no validation set\nWarning: slow disk",
            {"alerts": [{"level": "warning", "text": "no validation set"}, {"text": "slow disk"}]},
        ),
        Example(
            "WARNING:fit:*********\nWARNING:fit:Setting OMP_NUM_THREADS environment variable\nlog_level=WARNING",
            {"alerts": []},
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        line = unglued(line)
        if found := _PYTHON.match(line.text):
            text = found[1]
        elif found := _PLAIN.match(line.text):
            text = line.message if line.level else line.text[found.end() :]
        elif line.level in ("WARNING", "WARN"):
            text = line.message
        else:
            return
        if not _BOILERPLATE.search(text, 0, 200):
            yield Warned(_SOURCE.sub("", text))
