"""Damaged logs raise nothing, and a fault of our own costs only the part that has it."""

from itertools import islice

import pytest

from jobwatch.model.stages import Stages
from jobwatch.parsers.formats.failures.tracebacks import Tracebacks
from jobwatch.parsers.reader import Reader
from jobwatch.verdict import status
from support.logs import summary_of
from tools.fuzz import cases, fault_in

LOG = "Running pipeline stage Packer\nstep 1/9 loss=0.5\nKilled\n"


def broken(*_):
    raise ZeroDivisionError


@pytest.mark.parametrize(
    ("owner", "name", "cost"),
    [
        (Tracebacks, "finish", "set the traceback format aside"),
        (Stages, "apply", "left a line out of the stages"),
        (status, "main_progress", "left out the progress"),
    ],
)
def test_a_fault_is_told_and_the_rest_of_the_answer_stands(monkeypatch, owner, name, cost):
    monkeypatch.setattr(owner, name, broken)
    summary = summary_of(LOG)
    assert (summary["outcome"], summary["training"]["step"]) == ("failed", 1)
    assert [alert["text"] for alert in summary["alerts"]] == [
        f"A fault in jobwatch {cost}: ZeroDivisionError()"
    ]
    assert cost in fault_in(LOG.encode())


def test_a_fault_in_an_unterminated_line_leaves_earlier_snapshots_alone(monkeypatch):
    monkeypatch.setattr(Stages, "apply", broken)
    reader = Reader()
    earlier = reader.snapshot()
    reader.feed(b"Running pipeline stage Packer")
    assert (len(reader.snapshot().alerts.items), len(earlier.alerts.items)) == (1, 0)


@pytest.mark.parametrize(
    "log",
    [
        "INFO stats.py:77: Time usage: HF loading: 1e999 sec; Pre-quantization mapping: nan sec; Quantization: 2.0 sec",
        "\t(1) Nor termination (return value 0)",
        "INFO base.py L75: quantization tuning time inf",
        "compute_imatrix: computing over 4 chunks\ncompute_imatrix: 1.0 seconds per pass - ETA 1 hours 1e308 minutes\n[1]7.5,",
        "INFO - Quantizing mlp.up_proj in layer 1/24...\nINFO - duration: nan\nINFO - Start quantizing layer 2/24",
    ],
)
def test_what_the_fuzzer_once_found_stays_mended(log):
    assert fault_in(log.encode()) is None


def test_mutated_examples_show_no_fault():
    assert [log for log in islice(cases([], seed=0), 100) if fault_in(log)] == []
