"""What makes a bar the same bar."""

import io

import pytest
from tqdm import tqdm

from jobwatch.model import caps
from support.logs import job_of


def frame(label, done, total, seconds=None):
    return "\r" + tqdm.format_meter(done, total, done if seconds is None else seconds, prefix=label)


def bars_of(log):
    return list(job_of(log).bars.items.values())


def test_the_same_bar_from_eight_ranks_is_one_row_at_its_slowest_rank():
    [bar] = bars_of("".join(f"{r}: {frame('load', 2 if r == 5 else 9, 10)}\n" for r in range(8)))
    assert (bar.done, bar.slowest[1].origin.rank, len(bar.writers)) == (2, 5, 8)


def test_ranks_without_labels_do_not_look_like_restarts():
    [bar] = bars_of("".join(frame("load", done, 10, 3) for done in (3, 2, 3, 4, 3, 4)))
    assert bar.passes == 1


def test_a_bar_drawn_again_from_its_start_counts_another_pass():
    [bar] = bars_of("".join(frame("eval", done, 3) for done in (0, 2, 3, 0, 3, 0, 1)))
    assert (bar.passes, bar.done) == (3, 1)


def test_a_new_label_with_a_new_start_is_a_new_bar():
    log = frame("epoch 1", 0, 3) + frame("epoch 1", 3, 3) + frame("epoch 2", 0, 3)
    assert [(bar.frame.label, bar.done) for bar in bars_of(log)] == [("epoch 1", 3), ("epoch 2", 0)]


def test_real_unnamed_nested_bars_of_one_length_stay_two():
    written = io.StringIO()
    options = {"file": written, "mininterval": 0}
    for outer in tqdm(range(3), **options):
        for inner in tqdm(range(3), leave=False, **options):
            if (outer, inner) == (1, 2):
                midway = written.getvalue()
    assert sorted((bar.frame.depth, bar.done) for bar in bars_of(midway)) == [(0, 1), (1, 2)]


def test_a_real_nested_bar_that_stays_on_the_screen_is_one_bar_in_every_pass():
    written = io.StringIO()
    options = {"file": written, "mininterval": 0}
    for _ in tqdm(range(3), "epochs", **options):
        for _ in tqdm(range(4), "saving", **options):
            pass
    bars = bars_of(written.getvalue())
    assert [(bar.frame.label, bar.done, bar.passes) for bar in bars] == [
        ("saving", 4, 3),
        ("epochs", 3, 1),
    ]


@pytest.mark.parametrize("postfix", ["]", ", loss=0.25]"])
def test_a_frame_that_srun_cut_in_two_gives_no_wrong_number(postfix):
    whole = frame("embed", 15, 400).replace("]", postfix)
    for cut in range(2, len(whole)):
        log = f"0: {frame('embed', 14, 400)}{whole[:cut]}\n1: other\n0: {whole[cut:]}\n"
        assert [(bar.frame.total, bar.done in (14, 15)) for bar in bars_of(log)] == [(400, True)], (
            cut
        )


def test_the_newest_bars_are_kept_and_the_cap_is_reported():
    job = job_of("".join(frame("", 1, total) for total in range(2, caps.BARS + 12)))
    assert len(job.bars.items) == caps.BARS
    assert job.bars.items.newest().frame.total == caps.BARS + 11
    assert job.caps_hit() == ["Only 200 bars are kept; 10 were dropped"]
