"""Measure the error of the time left, beside tqdm's own: eta_error.py [-v] LOG...

Every bar or training run that carries times is cut at 25%, 50% and 75% of its way. Each estimate
is compared with the time that the rest then took. A run that stops short of its total is measured
up to where it stopped.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from jobwatch.analysis.progress import main_progress
from jobwatch.model.bars import Bars, Progress
from jobwatch.model.training import Trained
from jobwatch.model.view import View
from jobwatch.parsers.formats import built_in_formats
from jobwatch.parsers.parser import Parser
from jobwatch.parsers.reader import Reader

CUTS = (0.25, 0.5, 0.75)
# A bar's clock shows whole seconds, which would be most of the error in a shorter run.
SHORTEST_SECONDS = 20
FEWEST_POINTS = 8


class Point(NamedTuple):
    done: float
    total: float | None
    seconds: float
    offset: int
    tqdm_left: float | None = None


class Sample(NamedTuple):
    """Errors as shares of the time that was really left."""

    log: str
    cut: float
    ours: float
    tqdm: float | None


def runs_in(log: bytes) -> list[list[Point]]:
    """Each pass of a bar, and the timestamped steps of a training run without one."""
    parser, bars = Parser(built_in_formats()), Bars()
    runs: dict[int, list[Point]] = {}
    for event, place in parser.feed(log) + parser.finish():
        if isinstance(event, Progress) and event.total and event.elapsed is not None:
            bars.apply(event, place)
            bar = bars.items.newest()
            if bar and place.origin == bar.began.origin:
                point = Point(event.done, event.total, event.elapsed, place.offset, event.remaining)
                runs.setdefault(bar.began.offset, []).append(point)
        elif isinstance(event, Trained) and event.step and not event.from_bar:
            seconds = place.time if event.elapsed is None else event.elapsed
            if seconds is not None:
                runs.setdefault(-1, []).append(Point(event.step, None, seconds, place.offset))
    return [
        run
        for run in runs.values()
        if len({point.done for point in run}) >= FEWEST_POINTS
        and run[-1].seconds - run[0].seconds >= SHORTEST_SECONDS
    ]


def samples_of(path: Path) -> Iterator[Sample]:
    log = path.read_bytes()
    cuts = []
    for run in runs_in(log):
        first = run[0]
        last = next(point for point in run if point.done == run[-1].done)
        for cut in CUTS:
            goal = first.done + cut * (last.done - first.done)
            cuts.append((next(point for point in run if point.done >= goal), last, cut))
    reader = Reader()
    for point, last, cut in sorted(cuts, key=lambda each: each[0].offset):
        ends = (log.find(end, point.offset) for end in (b"\r", b"\n"))
        reader.feed(log[reader.offset : min((at for at in ends if at >= 0), default=len(log))])
        progress = main_progress(View(path.name, reader.snapshot()))
        took, work = last.seconds - point.seconds, last.done - point.done
        if progress is None or progress.done != point.done or not progress.rate or took <= 0:
            continue  # an inner bar, which gets no estimate of its own
        tqdm = None
        if point.total and point.tqdm_left is not None:
            tqdm = abs(point.tqdm_left * work / (point.total - point.done) - took) / took
        yield Sample(path.name, cut, abs(work / progress.rate - took) / took, tqdm)


def table(samples: list[Sample]) -> Iterator[str]:
    yield "| Runs | Cut | Count | jobwatch, median | tqdm, median | jobwatch, mean | tqdm, mean |"
    yield "|---|---|---|---|---|---|---|"
    for kind, has_bar in (("bars", True), ("step lines", False)):
        for cut in CUTS:
            rows = [s for s in samples if s.cut == cut and (s.tqdm is not None) == has_bar]
            if not rows:
                continue
            ours, theirs = [s.ours for s in rows], [s.tqdm for s in rows if s.tqdm is not None]
            cells = [
                f"{average(errors):.1%}" if errors else "none"
                for average in (median, mean)
                for errors in (ours, theirs)
            ]
            yield f"| {kind} | {cut:.0%} | {len(rows)} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("-v", "--verbose", action="store_true", help="list every sample")
    arguments = parser.parse_args()
    samples = [sample for path in arguments.logs for sample in samples_of(path)]
    if arguments.verbose:
        for log, cut, ours, tqdm in samples:
            print(
                f"{log} at {cut:.0%}: {ours:.1%}" + ("" if tqdm is None else f", tqdm {tqdm:.1%}")
            )
    print(*table(samples), sep="\n")


if __name__ == "__main__":
    main()
