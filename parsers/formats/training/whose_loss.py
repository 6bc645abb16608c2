"""Tells the run's loss from the others that a script prints at the same step or epoch."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.model.training import Trained
from jobwatch.parsers.formats.training.figures.layout import Layout, LossKind
from jobwatch.parsers.formats.training.figures.vocabulary import scope_of
from jobwatch.parsers.line import Line

LINES_UNDER_A_HEADING = 12
_MOST_HEADING_WORDS = 6
_WORD = re.compile(r"(?<![\w/.])[a-z]++(?![\w/]|\.\w)")
_A_REPORT = re.compile(r"(?:loss|poch|step|iter)\D{0,30}\d")
_NO_HEADING = re.compile(r"\b(?:finish|done|complete|end|took|load|sav|size|skip|no\b)|\d\.\d")


class LastLoss(Struct):
    """The training loss that was last believed, and whether the run has moved since."""

    kind: LossKind | None = None
    name: str = ""
    closes_an_epoch: bool = False
    """`Epoch 3 train loss 0.5`, after which a bare `Epoch 3 loss 0.7` is not the training's."""
    position: tuple[float | None, int | None] = (None, None)
    is_current: bool = False

    @property
    def is_counted(self) -> bool:
        return self.position != (None, None)

    def is_repeated_by(self, trained: Trained) -> bool:
        position = trained.epoch, trained.step
        return self.is_current and position in (self.position, (None, None))

    def outranks(self, layout: Layout, *, repeated: bool) -> bool:
        kind = layout.loss_kind or LossKind.PLAIN
        if kind is LossKind.OBJECTIVE and self.kind not in (None, kind):
            return True
        if not repeated:
            return False
        if kind >= LossKind.TERM:
            return layout.loss_name != self.name
        return self.closes_an_epoch and kind is LossKind.PLAIN and not layout.learns

    def note(self, layout: Layout, trained: Trained) -> None:
        position = trained.epoch, trained.step
        if trained.loss is not None:
            self.kind, self.name = layout.loss_kind, layout.loss_name
            by_epoch = trained.step is None and trained.epoch is not None
            self.closes_an_epoch, self.is_current = by_epoch and layout.loss_is_named_training, True
        elif position == self.position or trained.validation_loss is not None:
            return
        elif position != (None, None):
            self.is_current = False
        if position != (None, None):
            self.position = position


def evaluation_heading(above: Iterator[Line]) -> str:
    """`Validating...` or `Test results:`, if one stands between this line and the last report."""
    for line in islice(above, LINES_UNDER_A_HEADING):
        if _A_REPORT.search(line.text.lower()):
            break
        text = line.message.lower()
        words = _WORD.findall(text)
        scope = scope_of(words) if len(words) <= _MOST_HEADING_WORDS else None
        if scope and not _NO_HEADING.search(text):
            return text if scope == "validation" else ""
    return ""
