"""The log as it should have been: redraws collapsed, and all of it reachable."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobwatch.follow.log.line_index import LineIndex
from jobwatch.follow.log.query import ERRORS, Query
from jobwatch.follow.log.viewport import Viewport
from jobwatch.watchers.source import Source
from support.logs import SAMPLES

NUMBERED = "".join(f"line {number} {'x' * 60}\n" for number in range(1, 20_001)).encode()
ON_A_TERMINAL = [f"{n}-pty.log" for n in ("pip-install", "uv-install", "micromamba", "hf-download")]


class Bytes(Source):
    def __init__(self, data):
        self.data = data

    def read(self, offset, count):
        return self.data[offset : offset + count]


def viewport_of(log, height=5, end=None):
    source = Bytes(log if isinstance(log, bytes) else log.encode())
    viewport, index = Viewport(source), LineIndex(source)
    for at in range(0, len(source.data), 65_536):
        index.add(source.read(at, 65_536))
    viewport.resize(height)
    viewport.extend(len(source.data) if end is None else end, index)
    viewport.grow_to = lambda end: viewport.extend(end, index)
    return viewport


def shown(viewport):
    return [row.raw.decode() for row in viewport.page().rows]


def marked(viewport):
    page = viewport.page()
    return next(
        n for row, n in zip(page.rows, page.numbers, strict=True) if row.offset == page.mark
    )


def frames(label, ending, counts=(10, 50, 100)):
    return "".join(f"{label}: {n}%|#| {n}/100 [00:01<00:01, 9it/s]{ending}" for n in counts)


@pytest.mark.parametrize("ending", ["\r", "\n", "\x1b[A\n\r", "\r\n"])
def test_the_redraws_of_a_bar_collapse_to_the_last(ending):
    viewport = viewport_of(f"start\n{frames('a', ending).rstrip()}\n{frames('b', ending, (0, 7))}")
    assert [row[:7] for row in shown(viewport)] == ["start", "a: 100%", "b: 7%|#"]


def test_a_spinner_leaves_only_what_was_drawn_over_it():
    spins = "".join(f"\x1b[2K\x1b[37m⠴\x1b[0m {name}==1.0\r" for name in ("one", "two"))
    log = f"{spins}Resolved 2 packages\n⠿ web started\n⠿ db started\n"
    assert shown(viewport_of(log)) == ["Resolved 2 packages", "⠿ web started", "⠿ db started"]


def test_two_bars_that_are_redrawn_in_turns_do_not_pile_up():
    turn = "\rbytes: ████| {0}MB\n\rfiles: {0}%|█| {0}MB / 100MB\x1b[A"
    log = "".join(turn.format(size) for size in range(10, 60, 10))
    assert [row[:16] for row in shown(viewport_of(log))] == ["bytes: ████| 50M", "files: 50%|█| 50"]


def test_messages_stay_whatever_ends_them():
    log = "one\rtwo\r" + frames("a", "") + "Killed\n" + frames("a", "\n") + frames("a", "\n")
    assert [row[-6:] for row in shown(viewport_of(log, 9))] == [
        "one",
        "two",
        "Killed",
        "9it/s]",
        "9it/s]",
    ]


def test_scrolling_reaches_every_line_with_its_number():
    viewport, seen = viewport_of(NUMBERED, height=500), set()
    while 1 not in seen:
        page = viewport.page()
        assert [int(row.raw.split()[1]) for row in page.rows] == list(page.numbers)
        seen.update(page.numbers)
        viewport.scroll(-499)
    assert len(seen) == 20_000
    for _ in range(41):
        viewport.scroll(499)
    assert viewport.page().following


def test_a_paused_page_stands_still_while_the_log_grows():
    viewport = viewport_of(NUMBERED, end=5_000)
    viewport.scroll(-3)
    before = shown(viewport)
    viewport.grow_to(90_000)
    assert shown(viewport) == before


@pytest.mark.parametrize("query", [None, Query.parse("loss")])
@pytest.mark.parametrize("name", ["trainer.log", "tqdm-nested.log", *ON_A_TERMINAL])
@settings(max_examples=2)
@given(chance=st.randoms(use_true_random=True))
def test_following_a_growing_log_ends_on_the_page_of_a_fresh_look(name, query, chance):
    log = (SAMPLES / "recorded" / name).read_bytes()
    following, fresh = viewport_of(log, end=0), viewport_of(log)
    for viewport in (following, fresh):
        viewport.filter(query)
    for end in [*sorted(chance.sample(range(len(log)), 100)), len(log)]:
        following.grow_to(end)
    assert shown(following) == shown(fresh)


@pytest.mark.parametrize(
    ("name", "redrawn", "most"),
    [
        ("uv-install-pty.log", "Preparing packages|-{30}", 8),
        ("micromamba-pty.log", "Downloading  |Extracting  ", 2),
        ("hf-download-pty.log", "Download|Reconstruct|Fetching", 7),
    ],
)
def test_a_display_of_several_rows_never_floods_the_page(name, redrawn, most):
    log = (SAMPLES / "recorded" / name).read_bytes()
    viewport, counts = viewport_of(log, height=200, end=0), []
    for ending in re.finditer(rb"[\r\n]+", log):
        viewport.grow_to(ending.end())
        counts.append(sum(bool(re.search(redrawn, row)) for row in shown(viewport)))
    assert 0 < max(counts) <= most < len(re.findall(redrawn.encode(), log)) / 3


def test_an_error_that_was_printed_into_a_display_outlasts_it():
    log = "row one\nOSError: disk full\nrow two\r\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2Kdone\n"
    assert [row[-4:] for row in shown(viewport_of(log))] == ["full", "done"]


def test_search_goes_on_back_and_around():
    viewport, query, found = viewport_of(NUMBERED), Query.parse("LINE 1999".lower()), []
    viewport.start()
    for backwards in (False, False, False, True, True, True):
        assert viewport.find(query, backwards)
        found.append(marked(viewport))
    assert found == [1999, 19990, 19991, 19990, 1999, 19999]
    assert not viewport.find(Query.parse("LINE"), False)


def test_search_sees_through_colours():
    assert viewport_of("\x1b[32mloss:\x1b[0m 6.1\n").find(Query.parse("loss: 6"), False)


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("rank:1", ["b", "c"]),
        ("level:error", ["c"]),
        ("level:warning", ["a", "c"]),
        ("rank:1 fine", ["b"]),
    ],
)
def test_a_filter_takes_text_rank_and_level(typed, wanted):
    viewport = viewport_of("0: UserWarning: a\n1: fine, error 0.02 b\n[rank1]: KeyError: c\n")
    viewport.filter(Query.parse(typed))
    assert [row[-1] for row in shown(viewport)] == wanted


def test_go_to_line_and_next_error():
    viewport = viewport_of(NUMBERED + b"ValueError: late\n" + NUMBERED)
    assert viewport.show_line(12_345)
    assert marked(viewport) == 12_345
    assert viewport.find(ERRORS, False)
    assert marked(viewport) == 20_001
    assert not viewport.show_line(50_000)


def test_the_end_of_a_huge_line_is_on_the_page():
    assert shown(viewport_of(b"x" * 3_000_000 + b"end"))[-1].endswith("end")


def test_a_quantizers_error_is_a_figure_and_no_fault():
    lines = (b"fc1 error: 8.5", b"fc1 error: 1e-3", b"error: 2 files failed", b"error: no space")
    assert [Query.parse("level:error").matches(line) for line in lines] == [0, 0, 1, 1]
