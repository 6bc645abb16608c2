"""Steps and losses."""

from dataclasses import dataclass, field

from jobwatch.model.pace import Pace, Tick
from jobwatch.model.place import Place
from jobwatch.model.section import Event, Section
from jobwatch.model.series import Series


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


@dataclass
class Training(Section):
    handles = (Trained,)

    place: Place | None = None
    """None until the log shows training or validation."""
    step: int | None = None
    total_steps: int | None = None
    epoch: float | None = None
    total_epochs: int | None = None
    loss: Series = field(default_factory=Series)
    validation_loss: Series = field(default_factory=Series)
    """Both curves share one rising x: steps since the start where those are known."""
    pace: Pace = field(default_factory=Pace)

    def apply(self, event: Trained, place: Place) -> None:
        self.place = place
        self.total_steps = event.total_steps or self.total_steps
        self.total_epochs = event.total_epochs or self.total_epochs
        if event.epoch is not None:
            self.epoch = event.epoch
        if event.step is not None:
            self.step = event.step
            self.pace.note(Tick(event.step, place.time, place.offset), self.total_steps)
        x = self.loss.count if self.step is None else self.step
        if event.loss is not None:
            self.loss.add(x, event.loss)
        if event.validation_loss is not None:
            self.validation_loss.add(x, event.validation_loss)
