"""What a log says of a training run."""

from jobwatch.model.section import Event
from jobwatch.model.training.curves import HeldOut
from jobwatch.model.training.inner_loop import Counted


class Trained(Event, frozen=True):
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
    stepless: bool = False
    """What were taken for steps have turned out to be epochs."""
    bar_rate: float | None = None
    dates_the_last: bool = False
    """The loss before it came without a step, and this is its step."""
    counted: Counted | None = None
    learns: bool = False
    """The line says `train`, or has a learning rate or a gradient, as no evaluation's does."""
    held_out: HeldOut = HeldOut.VALIDATION
    policy_loss: float | None = None
    """It says little of how well a policy learns, so it makes no curve and no trouble."""


class TrainingPlanned(Event, frozen=True):
    """A length stated in advance. It stands in where the steps come without a total."""

    steps: int | None = None
    epochs: int | None = None
