"""What each number of a line means."""

from enum import IntEnum

from msgspec import Struct, field

from jobwatch.model.training.curves import HeldOut
from jobwatch.model.training.inner_loop import Counted
from jobwatch.parsers.formats.training.figures.template import NOTHING
from jobwatch.parsers.formats.training.figures.timing import Timing
from jobwatch.parsers.formats.training.figures.vocabulary import Scope


class LossKind(IntEnum):
    """In order of preference."""

    PLAIN = 0
    MEAN = 1
    TERM = 2
    """Perhaps one part of a sum: `kl_loss`."""
    OBJECTIVE = 3
    """Not called a loss at all: `nll`."""


class Layout(Struct):
    """The slot of each figure."""

    step: int = NOTHING
    total_steps: int = NOTHING
    unnamed_count: int = NOTHING
    unnamed_total: int = NOTHING
    epoch: int = NOTHING
    total_epochs: int = NOTHING
    loss: int = NOTHING
    validation_loss: int = NOTHING
    grad_norm: int = NOTHING
    rank: int = NOTHING
    timing: Timing = field(default_factory=Timing)
    metrics: dict[str, int] = field(default_factory=dict)
    factors: list[tuple[int, float]] = field(default_factory=list)
    within_epoch: bool = False
    counted: Counted | None = None
    learns: bool = False
    held_out: HeldOut = HeldOut.VALIDATION
    scope: Scope | None = None
    """What the line is about when it begins."""
    loss_is_named_training: bool = False
    loss_kind: LossKind | None = None
    loss_name: str = ""
    has_results: bool = False
    """It holds a figure of quality or speed, as a list of settings does not."""
    opens_with_counter: bool = False
    loose_words: int = 0
    """How much prose there is around the fields."""
