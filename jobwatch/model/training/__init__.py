"""Steps and losses."""

from msgspec import field

from jobwatch.model import caps
from jobwatch.model.endings import AttemptBegan, Failed, ProcessState, Requeued, Role
from jobwatch.model.place import Place
from jobwatch.model.section import Event, Section
from jobwatch.model.series import Series
from jobwatch.model.settings import SettingsStated
from jobwatch.model.skimmed import Skimmed
from jobwatch.model.training.attempts import Attempt, Attempts, Resumed
from jobwatch.model.training.checkpoints import Checkpoints, CheckpointSaved
from jobwatch.model.training.curves import Curves
from jobwatch.model.training.events import Trained, TrainingPlanned
from jobwatch.model.training.loss_watch import LossWatch
from jobwatch.model.training.own_count import OwnCount
from jobwatch.model.training.plan import Plan
from jobwatch.model.training.run_clock import RunClock
from jobwatch.model.training.step_counter import StepCounter
from jobwatch.model.training.writers import Position, Writers

__all__ = ["Trained", "Training", "TrainingPlanned"]


class Training(Section):
    handles = (
        *(Trained, TrainingPlanned, SettingsStated),
        *(CheckpointSaved, Resumed, AttemptBegan, Requeued, Failed),
    )

    place: Place | None = None
    """None until the log shows training or validation."""
    moved: Place | None = None
    """Where the step or epoch last advanced, or a training loss came."""
    began: Place | None = None
    """Where the run began, or last began again."""
    counter: StepCounter = field(default_factory=StepCounter)
    curves: Curves = field(default_factory=Curves)
    attempts: Attempts = field(default_factory=Attempts)
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    clock: RunClock = field(default_factory=RunClock)
    watch: LossWatch = field(default_factory=LossWatch)
    writers: Writers = field(default_factory=Writers)
    has_a_gap: bool = False
    """The log's middle was not read, so the curves say nothing of the run."""
    plan: Plan = field(default_factory=Plan)
    total_is_a_guess: bool = False
    """It is from a setting with a loose name, so reaching it proves no end."""
    policy_loss: float | None = None
    _own: OwnCount = field(default_factory=OwnCount)

    @property
    def loss(self) -> Series:
        return self.curves.loss

    @property
    def validation_loss(self) -> Series:
        return self.curves.validation

    @property
    def x(self) -> float:
        """Where the run stands: in steps through all its epochs, or in epochs if it has none."""
        return self.counter.reading - self.attempts.undone

    @property
    def step(self) -> int | None:
        return self.counter.step

    @property
    def total_steps(self) -> int | None:
        return self.counter.total_steps

    @property
    def epoch(self) -> float | None:
        return self.counter.epoch

    @property
    def total_epochs(self) -> int | None:
        return self.counter.total_epochs

    def apply(self, event: Event, place: Place) -> None:
        if isinstance(event, Trained):
            self._note_report(event, place)
        elif isinstance(event, TrainingPlanned):
            self.plan.note(event)
        elif isinstance(event, SettingsStated):
            self.plan.note_settings(event.values)
        elif isinstance(event, CheckpointSaved):
            if event.sure or self.moved:
                self.checkpoints.note(event, None if self.step is None else round(self.x), place)
        elif isinstance(event, Failed):
            if event.role is not Role.HINT and event.process is not ProcessState.CAUGHT:
                self.attempts.note_error(self.x if self.moved else None, place)
        elif isinstance(event, Resumed):
            if event.sure:
                self._note_resume(event, place, self.x)
            else:
                self.attempts.loaded = event, place
        elif isinstance(event, Requeued):
            self.attempts.interrupted = self.attempts.requeued = True
        else:
            self._attempt_at(place, self.x).announced = True

    def _note_report(self, event: Trained, place: Place) -> None:
        writer = place.origin.label if event.rank is None else str(event.rank)
        counter = self.counter
        if event.epochs_from_zero:
            counter.first_epoch = 0
        if event.policy_loss is not None:
            self.policy_loss = event.policy_loss
        if event.stepless:
            counter.step = counter.total_steps = None
        if self._is_inner_loops(event, writer):
            self.place = place
            return
        step = event.step
        if step is not None and not self._own.takes(event, step, counter):
            step = None
        if step is not None:
            if event.epoch is None and event.within_epoch:
                counter.infer_epoch(step)
            epoch = counter.epoch if event.epoch is None else event.epoch
            if self._is_late(event, writer, (epoch or 0, step), place):
                return
            if event.loss is not None:
                self._own.counted = event.counted
        before, restarts = (counter.reading, counter.epoch), counter.restarts
        self._advance(event, step, place)
        if event.loss is not None or (counter.reading, counter.epoch) != before:
            self.moved = place
        if event.dates_the_last and counter.restarts == restarts:
            self.curves.redate(before[0] - self.attempts.undone, self.x)
        if self.attempts.open:
            loss = event.validation_loss if event.loss is None else event.loss
            if loss is not None:
                self.attempts.settle(
                    self.curves, loss, validation=event.loss is None, epoch_fell=counter.epoch_fell
                )
        if event.loss is not None:
            self._add_loss(event, event.loss, writer, place, counted=step is not None)
        if event.validation_loss is not None:
            self.curves.add_validation(self.x, event.validation_loss, event.held_out)
        if self.place or event.total_epochs or step is not None or self._has_curves():
            self.place = place
            self.began = self.began or place

    def may_skim(self, skimmed: Skimmed) -> bool:
        steps, loss, watch = skimmed.steps, skimmed.loss, self.watch
        if not steps or steps.before != self.step or skimmed.from_bar != self._own.drawn:
            return False
        unsettled = self.attempts.open or self._own.inner_loop
        if unsettled or watch.lost or watch.lost_gradient:
            return False
        if loss and not loss.stepped and len(loss.firsts) < len(loss.values):  # a buffered burst
            return False
        return self.clock.may_skim(steps) and len(self.writers.at(steps.before)) in (
            0,
            skimmed.writers,
        )

    def skim(self, skimmed: Skimmed) -> None:
        """The counter is left where it is: the next report brings it up to date."""
        if steps := skimmed.steps:
            self.writers.skim(steps, skimmed.writers, self.counter.position[0], skimmed.epochs)
            self.clock.skim(
                skimmed, steps, self.counter.reading, self.attempts.undone, self.total_steps
            )
            self.curves.skim(skimmed, steps, self.x)
            if skimmed.loss:
                self.watch.skim(skimmed.loss, self.x - steps.before, skimmed.place)

    def caps_hit(self) -> list[str]:
        crowded = self.writers.left_out
        return [f"Only {caps.RANKS:,} ranks of a training run are kept"] if crowded else []

    def _has_curves(self) -> bool:
        return bool(self.loss.count or self.validation_loss.count)

    def _is_inner_loops(self, event: Trained, writer: str) -> bool:
        if event.from_bar and self._own.is_evaluations_bar(event, self.counter):
            return not self.attempts.may_go_back
        if event.step is None or event.loss is None:
            return False
        if self.attempts.may_go_back:
            self._own.inner_loop = None
            return False
        return self._own.is_inner_loops(event, writer, self.counter, self.writers, self.loss)

    def _is_late(self, event: Trained, writer: str, position: Position, place: Place) -> bool:
        """An old step is a slower rank's, unless the log has given reason to expect a return."""
        attempts, run = self.attempts, self.counter.position
        if position == run and event.loss is not None and not event.from_bar:
            self.writers.echo |= self.curves.loss.end == self.x
        writers, total = self.writers, self.total_steps
        if position < run:
            lone = not (writer or writers.echo or writers.take_turns)
            other_run = total and event.total_steps not in (None, total) and not writer
            if attempts.awaiting_a_step or (attempts.interrupted and lone) or other_run:
                self.writers, run = (
                    Writers(take_turns=writers.take_turns, echo=writers.echo),
                    position,
                )
            elif not (writer or event.from_bar) and writers.is_anothers_turn(
                position, run, place, self.moved
            ):
                attempts.forget_unexplained()
                return True
        return self.writers.is_late(writer, position, run, place)

    def _advance(self, event: Trained, step: int | None, place: Place) -> None:
        counter = self.counter
        reading, restarts = counter.reading, counter.restarts
        had_steps, total_before = counter.step is not None, counter.total_steps
        if event.epoch is not None:
            self._note_epoch(event, event.epoch)
        if step is not None:
            total = event.total_steps or counter.total_steps
            if event.total_steps:
                self.total_is_a_guess = False
            elif not total:
                total = self.plan.total_steps(event, counter)
                self.total_is_a_guess = bool(total) and self.plan.steps_are_a_guess
            counter.note_step(step, total, within_epoch=event.within_epoch)
        attempts, fell = self.attempts, counter.restarts != restarts
        anew = fell or (step is not None and not had_steps)
        if anew or counter.reading != reading:
            x = reading - attempts.undone
            if attempts.loaded and attempts.goes_on_from(attempts.loaded[0], counter, fell=fell):
                self._note_resume(*attempts.loaded, x)
            if fell or (attempts.requeued and self.moved):
                self._attempt_at(place, x)
            if fell:
                attempts.go_back(counter, x, same_total=total_before == counter.total_steps)
            elif anew and not self._has_curves():
                attempts.join_midway(counter, drawn=event.from_bar)
            anew = attempts.note_step(counter, drawn=self._own.drawn) or anew
            if anew:
                self.began, self.watch = place, self.watch.afresh()
                self.clock.begin_afresh()
            if step is not None:
                self.writers.reached(counter.position, first=anew)
            if self.checkpoints.in_hand:
                self.checkpoints.went_on(same_attempt=not anew)
            self._note_time(event, place)
        if event.seconds_each and (step is not None or counter.step is None):
            self.clock.note_duration(event.seconds_each)

    def _note_epoch(self, event: Trained, epoch: float) -> None:
        counter = self.counter
        # An evaluation may number its epochs from 0 while training numbers them from 1.
        evaluating = event.loss is None and event.validation_loss is not None
        if evaluating and epoch < (counter.epoch or 0):
            return
        total = event.total_epochs or counter.total_epochs or self.plan.total_epochs
        counter.total_epochs = total if total and epoch <= total else None
        counter.note_epoch(epoch, over=event.loss is not None)

    def _note_time(self, event: Trained, place: Place) -> None:
        clock, counter = self.clock, self.counter
        opening, drawn = not counter.step, self._own.drawn
        leapt = clock.note(event, place, counter.reading, self.x, opening=opening, drawn=drawn)
        if leapt and not counter.per_epoch:
            x = clock.samples.ticks[0].done - self.attempts.undone
            self.attempts.note_leap(x, self.began or place, self.curves)

    def _add_loss(
        self, event: Trained, loss: float, writer: str, place: Place, *, counted: bool
    ) -> None:
        x, counter = self.x, self.counter
        if not (counter.step or counter.epoch):
            writer = ""
        put_at = self.curves.add_loss(x, loss, writer, counted=counted)
        if put_at is not None:
            counter.reading += put_at - x
            if not counted and (burst := self.curves.burst):
                self.watch.squeeze(*burst)
            self.watch.note(loss, event.grad_norm, event.step, put_at, place)

    def _attempt_at(self, place: Place, x: float) -> Attempt:
        return self.attempts.begin(place, x, self.moved, self.curves)

    def _note_resume(self, event: Resumed, place: Place, x: float) -> None:
        attempt = self.attempts.shown_already(event) or self._attempt_at(place, x)
        said = attempt.said or event
        attempt.said = Resumed(event.checkpoint or said.checkpoint, event.step or said.step)
