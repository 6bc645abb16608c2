"""How far a training run has come, whichever way it counts steps and epochs."""

from msgspec import Struct

_LOSSES_SPARED = 2


class StepCounter(Struct):
    """Steps may run on through the epochs or begin again with each; epochs count from 0 or 1."""

    step: int | None = None
    total_steps: int | None = None
    epoch: float | None = None
    total_epochs: int | None = None
    first_epoch: int = 1
    reading: float = 0
    """Steps worked, or epochs where there are no steps. It never falls, even on a restart."""
    restarts: int = 0
    fall: float = 0
    """How far back the last restart went, in the unit of `reading`."""
    epoch_fell: bool = False
    _steps_restart: bool | None = None
    """Whether steps begin again with each epoch, once an epoch's end has shown it."""
    _guess_restart: bool = False
    _fractional: bool = False
    _epoch_over: bool = False
    _losses: int = 0
    _losses_an_epoch: int = 0
    """Where they come without steps: how many this epoch has had, and how many the last had."""
    _step_epoch: float | None = None
    """The epoch that `step` belongs to. A heading may have announced the next one since."""
    _epoch_began: float | None = None
    _epoch_length: float | None = None

    @property
    def per_epoch(self) -> bool:
        """Whether `step` and `total_steps` count within an epoch."""
        if self._step_epoch is None or self._fractional:
            return False
        return self._guess_restart if self._steps_restart is None else self._steps_restart

    @property
    def epoch_is_over(self) -> bool:
        return self._epoch_over

    @property
    def position(self) -> tuple[float, int]:
        return self._step_epoch or 0, self.step or 0

    def whole(self) -> tuple[float, float] | None:
        """Work done and work in all, through the epochs, in the unit of `reading`."""
        if self.step is not None and self.total_steps and not self.per_epoch:
            return self.step, self.total_steps
        if self.epoch is None or not self.total_epochs:
            return None
        # `Epoch 0/24` may run up to `24/24`, which shows only then.
        last_is_total = self.epoch == self.total_epochs and not (
            self.first_epoch or self._fractional
        )
        epochs = self.total_epochs + last_is_total
        if self.step is None:
            over = self.epoch - self.first_epoch + self._epoch_over
            return min(self.epoch if self._fractional else over, epochs), epochs
        length = self.total_steps or self._epoch_length
        if not length or self._step_epoch is None or self._fractional:
            return None
        within = self.step if self.per_epoch else self.reading - (self._epoch_began or 0)
        done = (self._step_epoch - self.first_epoch) * length + min(within, length)
        return min(done, epochs * length), epochs * length

    def note_epoch(self, epoch: float, *, over: bool) -> None:
        before, self.epoch = self.epoch, epoch
        if epoch == 0:
            self.first_epoch = 0
        elif epoch % 1:
            self._fractional = True
        if self.step is None:
            if epoch != before:
                self._losses, self._losses_an_epoch = 0, self._losses
            self._losses += over
            # A log may skip a line or two, but one of many batches closes no epoch.
            over = over and self._losses >= self._losses_an_epoch - _LOSSES_SPARED
        self._epoch_over = over or (self._epoch_over and epoch == before)
        if self.step is not None or epoch == before:
            return
        if before is not None and epoch < before:
            self._restart(before - epoch, epoch_fell=True)
        else:
            self.reading += (epoch or 1) if before is None else epoch - before

    def infer_epoch(self, step: int) -> None:
        """Steps that begin again after an epoch's results belong to the next, as yet unnamed."""
        if self.epoch is not None and self._epoch_over and step < (self.step or 0):
            self.note_epoch(self.epoch + 1, over=False)

    def note_step(self, step: int, total: int | None, *, within_epoch: bool) -> None:
        before, epoch, last_epoch = self.step, self.epoch, self._step_epoch
        if last_epoch is None:
            turned = epoch is not None and within_epoch and step < (before or 0)
        else:
            turned = epoch is not None and epoch > last_epoch
        turned = turned and not self._fractional
        epochs_back = (last_epoch or 0) - (epoch or 0) if self.per_epoch else 0
        if before is None:
            self.reading = max(self.reading, step)
        elif epochs_back > 0 and (step < before or self._steps_restart):
            length = self.total_steps or self._epoch_length or before
            self._restart(epochs_back * length + before - step, epoch_fell=True)
        elif step > before or (step == before and not (turned and within_epoch)):
            self.reading += step - before
            if turned:
                self._turn_epoch(self.reading, restarted=False)
        elif turned:
            self.reading += max(
                (self.total_steps or 0) - before, 0 if step or self.total_steps else 1
            )
            self._turn_epoch(self.reading, restarted=True)
            self.reading += step
        else:
            self._restart(before - step, epoch_fell=(epoch or 0) < (last_epoch or 0))
        self.step, self._step_epoch, self._guess_restart = step, epoch, within_epoch
        if total:
            self.total_steps = total
        if self.total_steps and step > self.total_steps:
            self.total_steps = None

    def _restart(self, fall: float, *, epoch_fell: bool) -> None:
        self.restarts += 1
        self.reading += 1
        self.fall, self.epoch_fell = fall, epoch_fell
        self.total_steps = self._epoch_began = None

    def _turn_epoch(self, reading: float, *, restarted: bool) -> None:
        self._steps_restart = restarted
        if self._epoch_began is not None:
            self._epoch_length = reading - self._epoch_began
        elif self._step_epoch == self.first_epoch:
            self._epoch_length = self.step
        self._epoch_began = reading
