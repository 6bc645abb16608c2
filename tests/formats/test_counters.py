"""Plain counters as bars. All lines are written."""

import pytest

from support.logs import summary_of


def counted(line, numbers):
    return "".join(line.format(n=n) + "\n" for n in numbers)


def bars_of(log):
    return [(bar["label"], bar["done"], bar["total"]) for bar in summary_of(log)["bars"]]


@pytest.mark.parametrize(
    ("line", "numbers", "bar"),
    [
        ("({n}/90) Resizing image", (1, 2, 3, 4), ("Resizing", 4, 90)),
        ("[{n:2}/90] Compiling a.c", (1, 2, 7), ("Compiling", 7, 90)),
        ("INFO:root:Encoded shard {n}/90\nsome chatter", (10, 20, 30), ("Encoded shard", 30, 90)),
        ("[{n}/90] Fetching\n[{n}/90] Stored", (1, 2, 3), ("Fetching", 3, 90)),
        ("Sent letter {n} of 90", (1, 2, 3), ("Sent letter", 3, 90)),
        ("Rendering: {n}/90 frames", (1, 2, 3, 9), ("Rendering", 9, 90)),
    ],
)
def test_a_counter_is_a_bar(line, numbers, bar):
    assert bars_of(counted(line, numbers)) == [bar]


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        ("[{n}/90] Resizing", (1, 2)),
        ("[{n}/4] Installing", (1, 2, 3)),
        ("Invoice of {n}/12/2025", (1, 2, 3)),
        ("Retry {n}/20", (1, 2, 3)),
        ("Score: {n}/100", (10, 20, 30)),
        ("Seats taken {n}/100", (10, 13, 41, 45)),
    ],
)
def test_other_fractions_are_none(line, numbers):
    assert bars_of(counted(line, numbers)) == []


def test_an_inner_counter_does_not_displace_the_outer():
    log = counted("[{n}/90] Resizing", (1, 2, 3)) + "  tile 1/16\n  tile 2/16\n[4/90] Resizing\n"
    assert bars_of(log) == [("Resizing", 4, 90)]


def test_the_last_count_is_no_success():
    assert summary_of(counted("({n}/12) Starting", range(1, 13)))["outcome"] == "unfinished"


def test_a_line_with_a_loss_stays_the_trainings():
    summary = summary_of(counted("[{n}/90] loss: 2.5", (1, 2, 3, 4)))
    assert (summary["training"]["step"], summary["bars"]) == (4, [])
