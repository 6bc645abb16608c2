"""Steps and losses."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from jobwatch.model import caps
from jobwatch.model.loss_watch import LossWatch
from jobwatch.model.odometer import Odometer
from jobwatch.model.pace import Pace, Tick
from jobwatch.model.place import Place
from jobwatch.model.section import Event, Section
from jobwatch.model.series import Series

_RECENT_TIMES = 16
# Ranks that share a log without a label arrive a report or two out of order.
_MOST_REPORTS_LATE = 3


@dataclass(slots=True)
class Trained(Event):
    """News of a training run; None leaves a figure as it was."""

    step: int | None = None
    total_steps: int | None = None
    epoch: float | None = None
    total_epochs: int | None = None
    loss: float | None = None
    validation_loss: float | None = None
    grad_norm: float | None = None
    text: str | None = None
    """The log's line, when the loss or the gradient's norm is not finite."""
    rank: int | None = None
    """A rank that the line itself names."""
    elapsed: float | None = None
    """By the producer's own clock, which may begin again with each epoch."""
    seconds_each: float | None = None
    """What a step took; an epoch, when there is no step."""
    within_epoch: bool = False
    """The step seems to count from the start of its epoch."""
    from_bar: bool = False
    epochs_from_zero: bool = False


@dataclass(slots=True)
class TrainingPlanned(Event):
    """A length stated in advance. It stands in where the steps come without a total."""

    steps: int | None = None
    epochs: int | None = None


class Report(NamedTuple):
    """A writer's last word. `number` counts the run's distinct steps up to then."""

    position: tuple[float, int]
    place: Place
    number: int
    reports: int


@dataclass
class Training(Section):
    handles = (Trained, TrainingPlanned)

    place: Place | None = None
    """None until the log shows training or validation."""
    began: Place | None = None
    """Where the run began, or last began again."""
    odometer: Odometer = field(default_factory=Odometer)
    loss: Series = field(default_factory=Series)
    validation_loss: Series = field(default_factory=Series)
    """Both curves share one rising x, the odometer's reading."""
    pace: Pace = field(default_factory=Pace)
    recent_seconds_each: list[float] = field(default_factory=list)
    watch: LossWatch = field(default_factory=LossWatch)
    writers: dict[str, Report] = field(default_factory=dict)
    steps_reported: int = 0
    longest_turn: int = 0
    """The most steps that were reported between two words of one writer."""
    _planned: TrainingPlanned = field(default_factory=TrainingPlanned)
    _positions: list[tuple[float, int]] = field(default_factory=list)
    """The run's first, then the newest few."""
    _led_by: str = ""
    """What moves the step: a `bar`, or lines with a `loss`. Anything else only fills in."""
    _loss_x: float | None = None
    _loss_writer: str = ""
    _burst_start: float = 0
    _burst_length: int = 0
    _validation_x: float | None = None
    _elapsed: float | None = None
    _earlier_seconds: float = 0

    @property
    def step(self) -> int | None:
        return self.odometer.step

    @property
    def total_steps(self) -> int | None:
        return self.odometer.total_steps

    @property
    def epoch(self) -> float | None:
        return self.odometer.epoch

    @property
    def total_epochs(self) -> int | None:
        return self.odometer.total_epochs

    def apply(self, event: Trained | TrainingPlanned, place: Place) -> None:
        if isinstance(event, TrainingPlanned):
            planned = self._planned
            self._planned = TrainingPlanned(
                event.steps or planned.steps, event.epochs or planned.epochs
            )
            return
        writer = place.origin.label if event.rank is None else str(event.rank)
        step = event.step if event.step is not None and self._counts(event, event.step) else None
        if step is not None and event.epoch is None and event.within_epoch:
            self.odometer.infer_epoch(step)
        if step is not None and self._is_late(event, step, writer, place):
            return
        self._advance(event, step, place)
        if event.loss is not None:
            self._add_loss(event, event.loss, writer, place, counted=step is not None)
        if event.validation_loss is not None:
            self._add_validation_loss(event.validation_loss)
        if self.place or event.total_epochs or step is not None or self._has_curves():
            self.place = place
            self.began = self.began or place

    def _has_curves(self) -> bool:
        return bool(self.loss.count or self.validation_loss.count)

    def _counts(self, event: Trained, step: int) -> bool:
        """Whether this is the run's own counter: bars, loggers and evaluations each have one."""
        odometer = self.odometer
        total = odometer.total_steps
        if event.from_bar:
            self._led_by = "bar"
        elif event.loss is not None:
            if self._led_by == "bar" and event.total_steps is None and total:
                return False
            self._led_by = "loss"
        elif self._led_by:
            same = event.total_steps in (None, total) and step <= (total or step)
            return same and not odometer.per_epoch and step >= (odometer.step or 0)
        return True

    def _is_late(self, event: Trained, step: int, writer: str, place: Place) -> bool:
        """Whether a slower rank reports a step that the run has left behind."""
        odometer = self.odometer
        epoch = odometer.epoch if event.epoch is None else event.epoch
        position = (epoch or 0, step)
        behind = position < odometer.position
        if not writer:
            return behind and position in self._positions[1:]
        before = self.writers.get(writer)
        if before is None:
            # A requeued job has the same ranks, but new names for its pods and processes.
            ranked = event.rank is not None or place.origin.rank is not None
            restarted = behind and not ranked and position not in self._positions[1:]
        else:
            restarted = position < before.position
        if restarted:
            self.writers, self.steps_reported, before = {}, 0, None
        if writer in self.writers or len(self.writers) < caps.RANKS:
            number, reports = (before.number, before.reports) if before else (0, 0)
            self.longest_turn = max(self.longest_turn, self.steps_reported - number)
            self.writers[writer] = Report(position, place, self.steps_reported, reports + 1)
        return behind and not restarted

    def _advance(self, event: Trained, step: int | None, place: Place) -> None:
        odometer = self.odometer
        reading, restarts, had_steps = (
            odometer.reading,
            odometer.restarts,
            odometer.step is not None,
        )
        # An evaluation may number its epochs from 0 while training numbers them from 1.
        looks_back = event.validation_loss is not None and event.loss is None
        if event.epoch is not None and not (looks_back and event.epoch < (odometer.epoch or 0)):
            odometer.total_epochs = event.total_epochs or odometer.total_epochs
            odometer.note_epoch(event.epoch, over=event.loss is not None)
            if event.epochs_from_zero:
                odometer.first_epoch = 0
            if (planned := self._planned.epochs) and not odometer.total_epochs:
                odometer.total_epochs = planned
            if event.epoch > (odometer.total_epochs or math.inf):
                odometer.total_epochs = None
        if step is not None:
            within_epoch = event.within_epoch
            stated = event.total_steps or odometer.total_steps
            odometer.note_step(
                step,
                stated or (None if within_epoch else self._planned.steps),
                within_epoch=within_epoch,
            )
        if odometer.restarts != restarts or (step is not None and not had_steps):
            self._begin_again(place)
        elif odometer.reading == reading and (self.pace.ticks or event.epoch is None):
            return
        if step is not None:
            self.steps_reported += 1
            self._positions.append(odometer.position)
            del self._positions[1 : -_MOST_REPORTS_LATE - 1]
        self._note_time(event, place)

    def _begin_again(self, place: Place) -> None:
        self.began, self.pace = place, Pace()
        self._positions, self.recent_seconds_each, self.watch = [], [], LossWatch()
        self._elapsed, self._earlier_seconds = None, 0

    def _note_time(self, event: Trained, place: Place) -> None:
        seconds = place.time
        if event.elapsed is not None:
            if self._elapsed is None:
                self.pace = Pace()
            elif event.elapsed < self._elapsed - 1:
                self._earlier_seconds += self._elapsed
            self._elapsed = event.elapsed
            seconds = self._earlier_seconds + event.elapsed
        elif self._elapsed is not None:
            if event.loss is None or self._led_by == "bar":
                return
            self.pace, self._elapsed = Pace(), None  # the lines have stopped giving their time
        # A bar's frames come too thick to keep each one.
        grain = event.total_steps if event.from_bar else None
        self.pace.note(Tick(self.odometer.reading, seconds, place.offset), grain)
        if event.seconds_each:
            self.recent_seconds_each.append(event.seconds_each)
            del self.recent_seconds_each[:-_RECENT_TIMES]

    def _add_loss(
        self, event: Trained, loss: float, writer: str, place: Place, *, counted: bool
    ) -> None:
        odometer, last_x = self.odometer, self._loss_x
        if last_x is None or odometer.reading > last_x:
            self._burst_start, self._burst_length = last_x or 0, 1
        elif counted or writer != self._loss_writer:
            self.loss.revise(last_x, loss)
            return
        elif self._burst_start < last_x:
            # Buffered lines come all at once, and without steps: spread them since the last ones.
            self._burst_length += 1
            for curve in (self.loss, self.validation_loss):
                curve.squeeze(self._burst_start, 1 - 1 / self._burst_length)
            self._validation_x = None
        else:
            self._burst_start = odometer.reading = last_x + 1
        self._loss_x, self._loss_writer = odometer.reading, writer
        self.loss.add(odometer.reading, loss)
        self.watch.note(loss, event.grad_norm, event.step, place)

    def _add_validation_loss(self, loss: float) -> None:
        x, curve = self.odometer.reading, self.validation_loss
        if loss == curve.last:  # a bar repeats it until the next evaluation
            return
        if x == self._validation_x:
            curve.revise(x, loss)
        else:
            curve.add(x, loss)
        self._validation_x = x
