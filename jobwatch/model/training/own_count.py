"""Which of a log's counts is the run's own: bars, loggers and evaluations each have one."""

from msgspec import Struct

from jobwatch.model.series import Series
from jobwatch.model.training.events import Trained
from jobwatch.model.training.inner_loop import (
    MOST_OF_AN_EPOCH,
    Batch,
    Counted,
    InnerLoop,
    follows_an_epoch,
    is_lesser,
)
from jobwatch.model.training.step_counter import StepCounter
from jobwatch.model.training.writers import Writers


class OwnCount(Struct):
    """A bar moves the step, or else the lines with a loss do. Anything else only fills in."""

    drawn: bool = False
    """A bar moves it."""
    counted: Counted | None = None
    """What the lines with a loss call it."""
    inner_loop: InnerLoop | None = None
    _is_led: bool = False

    def takes(self, event: Trained, step: int, counter: StepCounter) -> bool:
        total = counter.total_steps
        if event.from_bar:
            self.drawn = self._is_led = True
        elif event.loss is not None:
            drawing = self.drawn and total and event.total_steps != total
            if drawing and (event.total_steps is None or counter.step != total):
                return False
            self.drawn, self._is_led = False, True
        elif self._is_led:
            same = event.total_steps in (None, total) and step <= (total or step)
            return same and not counter.per_epoch and step >= (counter.step or 0)
        return True

    def is_evaluations_bar(self, event: Trained, counter: StepCounter) -> bool:
        """A shorter bar that follows an epoch's own, under the same epoch."""
        total, own_total = event.total_steps, counter.total_steps
        if not (total and own_total and total < own_total and self.drawn and event.within_epoch):
            return False
        epoch = counter.epoch if event.epoch is None else event.epoch
        if epoch is None or epoch != counter.position[0] or event.learns:
            return False
        return (counter.step or 0) >= own_total * MOST_OF_AN_EPOCH

    def is_inner_loops(
        self, event: Trained, writer: str, counter: StepCounter, writers: Writers, losses: Series
    ) -> bool:
        """Of a report with a step and a loss, when nothing has given reason to expect a restart."""
        loop, self.inner_loop = self.inner_loop, None
        step, loss = event.step or 0, event.loss or 0
        if event.learns or event.counted is None or self.counted is None:
            return False
        if not loop and step >= (counter.step or 0):
            return False
        epoch = counter.epoch if event.epoch is None else event.epoch
        batch = Batch(event.counted, step, event.total_steps, epoch, loss)
        run_epoch, run_step = counter.position
        if loop and batch.counted == loop.last.counted:
            self.inner_loop = loop if loop.goes_on(batch) else None
        elif step < run_step and (epoch or 0) == run_epoch:
            late = writer or writers.is_out_of_order((run_epoch, step))
            next_epochs = event.epoch is None and counter.epoch_is_over
            if is_lesser(batch, self.counted, counter):
                self.inner_loop = InnerLoop(batch, None)
            elif not (late or next_epochs) and follows_an_epoch(batch, counter, losses):
                self.inner_loop = InnerLoop(batch, run_step)
        return self.inner_loop is not None
