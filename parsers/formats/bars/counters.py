"""Plain counters, as in `(2/208) Processing` and `encoded 20/160`."""

from collections.abc import Iterator
from dataclasses import dataclass

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.bars import Progress
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_bar
from jobwatch.parsers.format import KEEP_READING, Format
from jobwatch.parsers.line import Line

_COUNTER = re.compile(
    r"\W{0,4}?(?P<before>(?:[A-Za-z_]{1,20}+:? ){0,3}?)(?P<bracket>[\[(] {0,5})?"
    r"(?P<done>\d{1,9}+)(?:/| of )(?P<total>\d{1,9}+)(?(bracket)[\])]|(?=$|[ :,]|\.\.\.))"
    r"[ :]{0,3}(?P<after>[A-Za-z]{2,20}+(?![\w./-]\w))?"
)
# A slash and a digit are in too many lines, so a count is met at a usual beginning and followed.
_BEGINNINGS = (
    " 1 of ",
    "(1/",
    "[0/",
    "[1/",
    "(01/",
    "[01/",
    "[001/",
    *(f" {first}/" for first in (1, 10, 20, 50)),
    "00/",  # one that was joined midway
)
# The steps of a script are few and unlike, a score does not count, and an epoch has its own panel.
_LEAST_TOTAL = 12
_NO_WORK = re.compile(
    r"(?i)epoch|step|iter|fold|trial|attempt|retr[yi]|try|rank|score|acc|correct|passed|layer|block"
)
_BELIEVED_AT = 3
_PATIENCE, _DOUBT = 200, 40


@dataclass
class _Count:
    total: int
    done: int
    label: str
    bracketed: bool
    """Without brackets it may be a date or a ratio, unless it counts on evenly."""
    step: int = 0
    seen: int = 1
    """How many lines in a row have counted on by that step."""
    lines_since: int = 0


class Counters(Format):
    name = "counters"
    reads = "`(2/208) Processing` and `encoded 20/160`, from their third line"
    checked_against = "real output"
    literals = _BEGINNINGS
    literals_decide = True
    general = True
    routine = True
    examples = (
        one_bar("".join(f"PPL_DONE {n}/160\n" for n in (10, 20, 30)), "PPL_DONE", 30, 160),
        one_bar("".join(f"[{n}/900] Packing\n" for n in range(699, 703)), "Packing", 702, 900),
        one_bar("".join(f"INFO ({n}/40) Packing\n" for n in (1, 2, 3)), "Packing", 3, 40),
        one_bar(
            "(1/40) Resizing a.png\n  - 3 channels\n(2/40) Resizing b.png\n(3/40) Skipping c.png",
            *("Resizing", 3, 40),
        ),
        one_bar(
            "  encoded 20/70\n  encoded 40/70\n  encoded 60/70\n  encoded 70/70", "encoded", 70, 70
        ),
    )

    def __init__(self) -> None:
        self._counts: dict[str, _Count] = {}
        """By writer."""

    def parse(self, line: Line) -> Iterator[Event]:
        writer = line.place.origin.label
        count = self._counts.pop(writer, None)
        if count:
            count.lines_since += 1
        if now := _count_in(line):
            if count and count.total == now.total and now.done >= count.done:
                step, count.done, count.lines_since = now.done - count.done, now.done, 0
                if step and count.seen < _BELIEVED_AT:  # an item may have several lines
                    even = now.bracketed or count.step in (0, step)
                    count.seen, count.step = count.seen + 1 if even else 2, step
                if step and count.seen >= _BELIEVED_AT:
                    yield Progress(count.label, count.done, count.total)
            elif not count or count.seen < _BELIEVED_AT or count.total == now.total:
                count = now
        if count and count.done < count.total and len(self._counts) < caps.RANKS:
            patience = _PATIENCE if count.seen >= _BELIEVED_AT else _DOUBT
            if count.lines_since < patience:
                self._counts[writer] = count
                yield KEEP_READING


def _count_in(line: Line) -> _Count | None:
    if "/" not in line.text and " of " not in line.text:
        return None
    found = _COUNTER.match(line.message) or _COUNTER.match(line.text)
    if found is None or not (found["bracket"] or found["before"]):
        return None
    done, total = int(found["done"]), int(found["total"])
    label = found["before"].strip(" :") or found["after"] or ""
    if done > total or total < _LEAST_TOTAL or _NO_WORK.search(label):
        return None
    return _Count(total, done, label, bool(found["bracket"]))
