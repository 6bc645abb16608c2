"""The skim gives the Job that reading every line gives, and does skip most lines."""

import math
from itertools import islice
from random import Random

import pytest
from msgspec import Struct
from msgspec.structs import asdict

from jobwatch.model.progress_samples import ProgressSamples
from jobwatch.model.section import clone
from jobwatch.model.series import Series
from jobwatch.model.view import View
from jobwatch.parsers import reader as reading
from jobwatch.parsers.reader import Reader
from jobwatch.parsers.user_format import UserFormat
from jobwatch.report.document import document
from jobwatch.verdict.status import assess
from support import long_logs
from support.logs import reader_of

CRASH = 'Traceback (most recent call last):\n  File "t.py", line 9, in <module>\nKeyError: 7\n'


def eight_ranks(steps, total):
    return long_logs.ranks(steps, total, world=8)


def quick_trainer(steps, total):
    return long_logs.trainer(steps, total, drawn_every=7)


def unlabelled_ranks(steps, total):
    for step in steps:
        yield step.before
        for rank in range(3 - len(step.silent)):
            yield f"step {step.number}/{total} loss {step.loss + rank / 64:.4f} acc {rank}.5\r\n"


def unnamed_evaluations(steps, total):
    for step in steps:
        yield f"{step.before}step {step.number}/{total} loss {step.loss:.4f}\n"
        if step.number % 1_500 == 0:
            yield from (f"batch {batch} loss 9.5\n" for batch in range(200))


def rewards(steps, total):
    for step in steps:
        yield f"{step.before}step:{step.number} - reward/mean:{step.loss:.4f} - kl:0.25\n"


def counters(steps, total):
    for step in steps:
        verb = "Skipping" if step.number % 700 == 0 else "Resizing"
        yield f"{step.before}({step.number}/{total}) {verb} scan_{step.number + 7:06}.png\n"


STEPS = {
    counters: 8_000,
    unnamed_evaluations: 4_000,
    rewards: 4_000,
    long_logs.megatron: 1_500,
    long_logs.trainer: 6_000,
    quick_trainer: 12_000,
    eight_ranks: 400,
    unlabelled_ranks: 2_000,
    long_logs.own_loop: 4_000,
    long_logs.new_names: 5_000,
    long_logs.lightning: 2_000,
    long_logs.bars: 6_000,
}
each_kind = pytest.mark.parametrize("kind", STEPS, ids=lambda kind: kind.__name__)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(reading, "SKIM_BYTES", 48_000)
    monkeypatch.setattr(reading, "_LEAST_END_BYTES", 24_000)
    monkeypatch.setattr(reading, "_HEAD_BYTES", 3_000)


def troubled(steps, chance):
    """Spikes, NaNs, slow spells, silences, crashes that resume, and ranks that fall silent."""
    late = back = left = 0
    silent, mishap = (), None
    for step in long_logs.healthy(chance.random(), pace=chance.choice([0.4, 0.99, 6])):
        before = ""
        if (left := left - 1) <= 0:
            mishap = None
        if chance.random() < 9 / steps:
            mishap = chance.choice(
                ["spike", "spike", "nan", "slow", "pause", "warn", "crash", "rank"]
            )
            left = chance.choice([1, 1, 12, steps // 30])
            if mishap == "pause":
                late += 4_000
            elif mishap == "warn":
                before = "t.py:12: UserWarning: the cache is cold\n"
            elif mishap == "crash":
                before, back = CRASH, back + (step.number - back) // 10
            elif mishap == "rank":
                silent = () if silent else (2,)
        took = step.took * (4 if mishap == "slow" else 1)
        late += took - step.took
        loss = math.nan if mishap == "nan" else step.loss * (3 if mishap == "spike" else 1)
        yield long_logs.Step(step.number - back, loss, step.seconds + late, took, before, silent)


def log_of(kind, seed=None):
    count = STEPS[kind]
    steps = long_logs.healthy() if seed is None else troubled(count, Random(seed))
    return "".join(kind(islice(steps, count), count + 100)).encode()


def plain_data(value):
    """All that a Job holds, but for the samples behind the time left, which may be thinner."""
    if isinstance(value, ProgressSamples):
        return plain_data((value.ticks[:1], value.ticks[-1:]))
    if isinstance(value, Series):
        return plain_data(
            (value.count, value.first, value.last, value.low, value.high, value.points())
        )
    if isinstance(value, Struct):
        return {name: plain_data(each) for name, each in asdict(value).items()}
    if isinstance(value, dict):
        return {**{repr(key): plain_data(each) for key, each in value.items()}, "order": [*value]}
    if isinstance(value, list | tuple):
        return [plain_data(each) for each in value]
    return f"{value:.11g}" if type(value) in (int, float) else repr(value)


def differences(got, wanted, path="job"):
    if isinstance(got, list) and isinstance(wanted, list) and len(got) == len(wanted):
        got, wanted = dict(enumerate(got)), dict(enumerate(wanted))
    if isinstance(got, dict) and isinstance(wanted, dict) and got.keys() == wanted.keys():
        return [text for key in got for text in differences(got[key], wanted[key], f"{path}.{key}")]
    return [] if got == wanted else [f"{path} is {got!s:.200}, not {wanted!s:.200}"]


def summary(reader):
    view = View("job.log", reader.snapshot(), read=reader.offset)
    return document(view, assess(view, now=0))


def assert_as_the_plain_read(log, **options):
    """Returns the share of the plain read's work that the skim did."""
    skimmed, plain = reader_of(log, **options), reader_of(log, skim=False, **options)
    found = differences(plain_data(skimmed.snapshot()), plain_data(plain.snapshot()))
    assert not found, "\n".join(found[:5])
    got, wanted = summary(skimmed), summary(plain)
    left = got.pop("seconds_left") or 0
    assert left == pytest.approx(wanted.pop("seconds_left") or 0, rel=0.02)
    assert differences(got, wanted, "summary") == []
    return skimmed.parser.matches.total() / plain.parser.matches.total()


@each_kind
def test_most_of_a_healthy_run_is_skimmed(kind):
    assert assert_as_the_plain_read(log_of(kind)) < 0.4


@each_kind
@pytest.mark.parametrize("seed", range(2))
def test_a_troubled_run_is_told_as_by_the_plain_read(kind, seed):
    assert assert_as_the_plain_read(log_of(kind, seed)) < 1


def test_a_run_is_still_skimmed_after_a_long_stretch_with_nothing_to_jump():
    chatter = b"waiting for the other workers\n" * 12_000
    assert assert_as_the_plain_read(chatter + log_of(long_logs.megatron)) < 0.5


@pytest.mark.parametrize(
    "odd", ["waiting\n" * 300, "(9/40) Resizing 1.png\n", "\n", "(3334/9000) Resizing 1.png\n"]
)
def test_a_counter_that_is_lost_or_runs_past_its_total_is_read_as_plainly(odd):
    lines = [f"({n}/9000) Resizing {n % 7}.png\n" for n in range(1, 12_000)]
    lines[3_333] += odd
    assert assert_as_the_plain_read("".join(lines)) < 0.5


def test_a_spike_of_one_step_stays_in_every_curve():
    steps = islice(long_logs.healthy(), 3_000)
    steps = (step._replace(loss=9.5, took=0.5) if step.number == 1_234 else step for step in steps)
    job = reader_of("".join(long_logs.megatron(steps, 4_000))).snapshot()
    assert (1_234, 9.5) in job.training.loss.points()
    speeds = job.metrics.items["throughput per GPU (TFLOP/s/GPU)"].series.points()
    assert 1_200 in [speed for _, speed in speeds]


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("number of nan iterations:   0", "number of nan iterations:   1"),
        ("/    1600", "/    1700"),
        ("loss scale: 1.0", "loss scale: 1e999"),
        ("lm loss: ", "lm loss: -"),
        ("lm loss: ", "lm loss: ."),
        ("lm loss: ", "lm loss: " + "9" * 30),
        (":", "9" * 400 + ":"),
        ("iteration    ", "iteration   9"),
        ("[2026-03-04", "[2026-02-31"),
        ("[2026-03-04", "[2026-03-01"),
        (" |\n", ' |\n"POST /v1/completions HTTP/1.1" 500 Internal Server Error\n'),
        (" |\n", " | \r"),
    ],
)
def test_one_odd_line_among_routine_ones_is_not_missed(usual, odd):
    log, middle = log_of(long_logs.megatron), 123_456
    changed = log[middle:].replace(usual.encode(), odd.encode(), 1)
    assert changed != log[middle:]
    assert_as_the_plain_read(log[:middle] + changed)


def test_lines_that_a_format_of_the_users_wants_are_all_read():
    own = UserFormat("nan", "failure", r"iteration +777/", "iteration", 0, "own.toml")
    assert assert_as_the_plain_read(log_of(long_logs.megatron), user_formats=[own]) == 1


@each_kind
def test_cuts_snapshots_and_copies_leave_no_trace(kind):
    log, chance, reader = log_of(kind, seed=7)[:250_000], Random(0), Reader()
    while reader.offset < len(log):
        end = min(reader.offset + chance.choice([1, 900, 20_000, 60_000]), len(log))
        if chance.random() < 0.3:
            reader = clone(reader.settled())
        reader.feed(log[reader.offset : end])
        if chance.random() < 0.3:
            reader.snapshot()
    assert repr(reader.snapshot()) == repr(reader_of(log).snapshot())


def test_a_prompt_that_a_server_quotes_says_nothing_of_the_job():
    log = "INFO Received request a1: prompt: 'step 5/9 loss: 0.5 CUDA out of memory. Killed'\n"
    assert repr(reader_of(log).snapshot()) == repr(Reader().snapshot())


def test_a_writer_that_speaks_once_is_not_credited_with_the_others_steps():
    lines = [f"(Worker pid=77) step {n} loss {1 + 1 / n:.4f}\n" for n in range(1, 3_000)]
    for odd in range(500, 2_000, 97):
        lines[odd] = lines[odd].replace("77", str(odd), 1)
    assert assert_as_the_plain_read("".join(lines)) < 0.9


def test_a_fault_in_the_skim_is_told_and_costs_no_line(monkeypatch):
    monkeypatch.setattr("jobwatch.parsers.skim.jumps.Jumps.within", lambda *_: 1 / 0)
    job = reader_of(log_of(long_logs.megatron)[:150_000]).snapshot()
    assert job.training.loss.count == job.training.step
    assert "ZeroDivisionError" in job.alerts.items.newest().text
