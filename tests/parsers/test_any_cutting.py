"""However a log's bytes are cut, and wherever the reader is copied, the Job is the same."""

import random

import pytest

from jobwatch.parsers.formats import built_in_formats
from jobwatch.parsers.reader import Reader, clone
from support.logs import SAMPLES, SHARED, job_of

EXAMPLES = "\n".join(e.log for format_ in built_in_formats() for e in format_.examples).encode()
FILES = sorted([*SAMPLES.rglob("*.log"), *SHARED.glob("corpus/*/*.log")])
each_log = pytest.mark.parametrize(
    "log",
    [
        pytest.param(EXAMPLES, id="all-examples"),
        *(pytest.param(path.read_bytes()[-60_000:], id=path.name) for path in FILES),
    ],
)


def pieces(log, seed):
    chance, at = random.Random(seed), 0
    while at < len(log):
        size = chance.choice([1, 2, 3, 17, 200, 5_000])
        yield log[at : at + size]
        at += size


@each_log
def test_any_cutting_gives_the_same_job(log):
    reader = Reader()
    for piece in pieces(log, seed=len(log)):
        reader.feed(piece)
    assert repr(reader.snapshot()) == repr(job_of(log))


def test_one_byte_at_a_time_gives_the_same_job():
    reader = Reader()
    for at in range(len(EXAMPLES)):
        reader.feed(EXAMPLES[at : at + 1])
    assert repr(reader.snapshot()) == repr(job_of(EXAMPLES))


@each_log
def test_a_reader_copied_midway_resumes_and_snapshots_leave_no_trace(log):
    cuts = sorted(random.Random(len(log)).choices(range(len(log)), k=4))
    reader, snapshots = Reader(), []
    for start, end in zip([0, *cuts], [*cuts, len(log)], strict=True):
        reader.feed(log[start:end])
        snapshots.append((snapshot := reader.snapshot(), repr(snapshot)))
        if end == cuts[1]:
            reader = clone(reader)
    assert repr(reader.snapshot()) == repr(job_of(log))
    assert all(repr(snapshot) == as_taken for snapshot, as_taken in snapshots)


@each_log
def test_shortcuts_give_the_same_job_as_offering_every_line_to_every_format(log):
    assert repr(job_of(log[-20_000:])) == repr(job_of(log[-20_000:], prefilter=False))
