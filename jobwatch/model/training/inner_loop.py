"""Tells the count of another loop, such as an evaluation's batches, from the run's own."""

from enum import IntEnum
from typing import NamedTuple

from msgspec import Struct

from jobwatch.model.series import Series
from jobwatch.model.training.step_counter import StepCounter

# Past either of these it is no interlude, but the job's next phase.
_MOST_REPORTS = 2_000
_MOST_LAPS = 3
# An epoch's last report may come well before its end.
MOST_OF_AN_EPOCH = 2 / 3


class Counted(IntEnum):
    """What a line calls its count, from the likeliest to be a run's own to the least."""

    STEPS = 0
    ITERATIONS = 1
    BATCHES = 2
    UNNAMED = 3


class Batch(NamedTuple):
    """A report with no word to say whose it is: `batch 3 loss 0.4`."""

    counted: Counted
    step: int
    total: int | None
    epoch: float | None
    loss: float


class InnerLoop(Struct):
    """It began where the count fell with no sign of a restart, and lasts until the run goes on."""

    last: Batch
    ceiling: int | None
    """If its lines look like the run's own, the run's step: beyond that they are the run's."""
    reports: int = 1
    laps: int = 1

    def goes_on(self, batch: Batch) -> bool:
        last, self.last = self.last, batch
        self.laps += batch.step < last.step
        self.reports += 1
        alike = self.ceiling is None or (batch.total == last.total and batch.step <= self.ceiling)
        brief = self.reports <= _MOST_REPORTS and self.laps <= _MOST_LAPS
        return alike and brief and batch.epoch == last.epoch


def is_lesser(batch: Batch, own: Counted, counter: StepCounter) -> bool:
    return batch.counted > own and (batch.total is None or batch.total != counter.total_steps)


def follows_an_epoch(batch: Batch, counter: StepCounter, losses: Series) -> bool:
    """Of a count that looks like the run's own. A rerun in the same file looks so too."""
    reached, total = counter.step or 0, counter.total_steps
    if batch.step > reached / 2 or (total and reached < total * MOST_OF_AN_EPOCH):
        return False
    first, last = losses.first or 0, losses.last or 0
    if counter.reading == reached and batch.loss > (first + last) / 2 > last:
        return False
    if counter.epoch is None:
        return (
            bool(total and batch.total and batch.total < total) and batch.counted >= Counted.BATCHES
        )
    return True
