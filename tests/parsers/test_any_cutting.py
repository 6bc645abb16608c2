"""However a log's bytes are cut, and wherever the reader is copied, the Job is the same."""

from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tqdm import tqdm

from jobwatch.model.section import clone
from jobwatch.parsers.formats import built_in_formats
from jobwatch.parsers.reader import Reader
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


# The last size keeps even the simplest case from being one piece, or from taking long.
cuttings = st.lists(st.sampled_from([1, 2, 3, 17, 5_000]), min_size=3).map(lambda a: [*a, 997])


def pieces(log, sizes):
    at, sizes = 0, cycle(sizes)
    while at < len(log):
        yield log[at : (at := at + next(sizes))]


@each_log
@settings(max_examples=2)
@given(sizes=cuttings)
def test_any_cutting_gives_the_same_job(log, sizes):
    reader = Reader()
    for piece in pieces(log, sizes):
        reader.feed(piece)
    assert repr(reader.snapshot()) == repr(job_of(log))


def test_one_byte_at_a_time_gives_the_same_job():
    reader = Reader()
    for at in range(len(EXAMPLES)):
        reader.feed(EXAMPLES[at : at + 1])
    assert repr(reader.snapshot()) == repr(job_of(EXAMPLES))


@each_log
@settings(max_examples=2)
@given(shares=st.lists(st.integers(1, 9), min_size=5, max_size=5))
def test_a_reader_copied_midway_resumes_and_snapshots_leave_no_trace(log, shares):
    cuts = [len(log) * sum(shares[:count]) // sum(shares) for count in range(1, 5)]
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


def fast_bars(chance):
    """Bars that redraw many times a percent, restart, step back, and meet other lines."""
    log = ["{'loss': 2.5, 'epoch': 0.1}\n"]
    for _ in range(9):
        label, total = (
            chance.choice(["", "Map", "Map", "Training steps", "Epoch", "loss 3"]),
            chance.choice([900, 7_000]),
        )
        for done in range(
            0, chance.choice([total + 1, total // 3]), chance.choice([1, 3]) * total // 900
        ):
            drawn = max(done - (chance.random() < 0.02), 0)
            postfix = "loss=1.5" if chance.random() < 0.01 else None
            log.append(
                "\r" + tqdm.format_meter(drawn, total, done / 200, prefix=label, postfix=postfix)
            )
            if chance.random() < 0.004:
                log.append(
                    chance.choice(["\n{'loss': 2.25, 'epoch': 0.2}\n", "\nKilled\n", "Done.\n"])
                )
    return "".join(log).encode()


def bars_among_messages(chance):
    """As `tqdm.write` leaves them: cleared, and drawn again below each message."""
    messages = [
        *["a shard is read"] * 20,
        *("{'loss': 2.25, 'epoch': 0.2}", "{'eval_loss': 2.5}", "***** Running training *****"),
        *("Saving model checkpoint to out/checkpoint-5", "step 4 loss 0.5", "Killed", "Done."),
        *("Quantizing layer 3/8", "lr: 0.1", "[rank1]: ", "ValueError: 5s/it", "50% are read"),
    ]
    log = []
    for _ in range(12):
        label, total = chance.choice(["", "", "Map", "Quantizing"]), chance.choice([12, 40])
        seconds = 0
        for done in range(chance.choice([total + 1, total // 3])):
            for turn in range(chance.choice([1, 2, 4])):
                seconds += chance.choice([0, 0, 3])
                log.append(f"\r{' ' * 9}\r{chance.choice(messages)}\n" if turn else "")
                log.append("\r" + tqdm.format_meter(done, total, seconds + 0.5, prefix=label))
    return "".join(log).encode()


@pytest.mark.parametrize("bars", [fast_bars, bars_among_messages])
@settings(max_examples=4)
@given(chance=st.randoms(use_true_random=True), sizes=cuttings)
def test_skipping_redundant_frames_gives_the_same_job_however_the_bytes_are_cut(
    bars, chance, sizes
):
    log, cut, whole, plain = bars(chance), Reader(), Reader(), Reader(prefilter=False)
    whole.feed(log)
    plain.feed(log)
    for piece in pieces(log, sizes):
        cut.feed(piece)
    assert whole.parser.matches["tqdm"] < plain.parser.matches["tqdm"]
    assert repr(whole.snapshot()) == repr(cut.snapshot()) == repr(plain.snapshot())


@pytest.mark.parametrize("frame_of", ["{}\r", "2026-02-03T08:00:00.1234567Z {}\n"])
def test_a_clones_frames_that_have_only_a_percent_are_skipped(frame_of):
    sizes = {40: ", 1.50 MiB | 3.00 MiB/s"}
    frames = (f"Receiving objects: {n:3}% ({n}/100){sizes.get(n, '')}" for n in range(80))
    log = "".join(map(frame_of.format, frames)).encode()
    quick, plain = Reader(), Reader(prefilter=False)
    quick.feed(log)
    plain.feed(log)
    assert quick.parser.matches["git"] < 10 < plain.parser.matches["git"]
    assert repr(quick.snapshot()) == repr(plain.snapshot())
