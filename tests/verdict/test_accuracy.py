"""The samples' verdicts are as labelled, also in disguise."""

import json
import pickle
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobwatch.verdict.judge import judge
from support.crashes import LOST_PEER, OOM, steps, torchrun_exit, traceback
from support.disguises import CHATTER, WRAPPERS, lines_of, on_ranks, with_chatter, wrapped
from support.logs import SAMPLES, summary_of, view_of

TRUTH = json.loads((SAMPLES / "truth.json").read_text())
LOGS = sorted(path.relative_to(SAMPLES).as_posix() for path in SAMPLES.glob("*/*.log"))
each_log = pytest.mark.parametrize("name", LOGS)
_LAST_LINES = 120


@cache
def text_of(name):
    return (SAMPLES / name).read_bytes()


def gist(log):
    verdict = judge(view_of(log))
    return verdict.outcome, verdict.cause and (verdict.cause.kind, verdict.cause.text[-40:])


@cache
def gist_of(name):
    return gist(text_of(name))


@pytest.mark.parametrize("name", TRUTH)
def test_a_samples_verdict_is_as_labelled(name):
    summary, truth = summary_of(text_of(name)), TRUTH[name]
    cause = summary["cause"] or {}
    assert (summary["outcome"], cause.get("kind")) == (truth["outcome"], truth.get("cause"))
    assert truth.get("text", "") in cause.get("text", "")


@each_log
def test_a_wrapper_changes_no_verdict(name):
    wrapper = WRAPPERS[LOGS.index(name) % len(WRAPPERS)]
    assert gist(wrapped(text_of(name), wrapper)) == gist_of(name)


@each_log
def test_a_few_ranks_change_no_verdict(name):
    end = b"".join(lines_of(text_of(name))[-_LAST_LINES:])
    assert gist(on_ranks(end, 3)) == gist(end)


@each_log
def test_a_heartbeat_after_the_end_changes_no_verdict(name):
    assert gist(with_chatter(text_of(name), CHATTER[-1], 30, 1)) == gist_of(name)


@given(st.sampled_from(LOGS), st.sampled_from(CHATTER), st.sampled_from([1, 300, 20_000]))
def test_chatter_before_the_last_line_or_after_it_changes_no_verdict(name, chatter, count):
    lines = len(lines_of(text_of(name)))
    for place in ((lines - 1) / lines, 1):
        assert gist(with_chatter(text_of(name), chatter, count, place)) == gist_of(name)


def test_one_ranks_error_is_found_among_4095_lost_peers_in_flat_memory():
    def read(ranks):
        words = [
            traceback(OOM if rank == ranks - 7 else LOST_PEER, prefix=f"[rank{rank}]: ")
            for rank in range(ranks)
        ]
        turns = zip(*(each.splitlines(True) for each in words), strict=True)
        return (
            steps(1, 9)
            + "".join(line for turn in turns for line in turn)
            + torchrun_exit(1)
            + "Job finished\n"
        )

    few, many = view_of(read(64)), view_of(read(4096))
    cause = judge(many).cause
    assert (cause.kind, cause.rank, cause.other_ranks) == ("cuda_oom", 4089, 0)
    assert len(pickle.dumps(many.job.evidence)) < 3 * len(pickle.dumps(few.job.evidence))


def test_a_failure_on_4096_ranks_is_one_cause():
    cause = judge(view_of(on_ranks((steps(1, 2) + traceback(OOM)).encode(), 4096))).cause
    assert (cause.kind, cause.rank, cause.other_ranks) == ("cuda_oom", 0, 4095)
