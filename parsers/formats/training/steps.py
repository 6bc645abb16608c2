"""The line that a training loop prints for itself, and that most frameworks print too."""

import re
from collections.abc import Iterator

from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.model.training import Trained
from jobwatch.parsers.format import Format
from jobwatch.parsers.formats.training.figures.layout import LossKind
from jobwatch.parsers.formats.training.figures.reading import Reading, read
from jobwatch.parsers.formats.training.keras import is_keras_frame
from jobwatch.parsers.formats.training.steps_examples import EXAMPLES
from jobwatch.parsers.formats.training.trainer import trainer_dict
from jobwatch.parsers.line import Line

_UP_TO_LAST_FRAME = re.compile(r".*(?:\d \[\d[\d:]{4,9}[<,]|%\|)(?:[^\[\]]|\[[^\]]*+\])*+\]?")
_MOST_LOOSE_WORDS = 12
_MOST_LOOSE_WORDS_UNCOUNTED = 5
_RISES_OF_A_CLOCK = 4
_LINES_UNDER_A_HEADING = 12


class Steps(Format):
    name = "steps"
    reads = (
        "`step 120/5000 | loss: 2.31` in any spelling: your own, nanoGPT, torchtitan, NeMo, JSON"
    )
    checked_against = "real output"
    literals = (
        *("loss", "Loss", "LOSS", "poch", "EPOCH", "Step ", "Step:", "step ", "step:", "step="),
        *(
            'step"',
            "Iter ",
            "Iter:",
            "Iteration ",
            "iter ",
            "iter:",
            "Episode ",
            "Batch ",
            "[batch=",
            "Cost after",
        ),
    )
    examples = EXAMPLES

    def __init__(self) -> None:
        self._saw_counted_loss = False
        self._announced: tuple[Trained, int] | None = None
        """A step that had a line to itself, and that line's number."""
        self._elapsed = (0, 0.0)
        self._elapsed_rises: int | None = 0
        """None once `elapsed` has turned out to be the time since the last line."""

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        if ("%|" in text or " [0" in text or "s/it" in text) and (
            bar := _UP_TO_LAST_FRAME.match(text)
        ):
            text = text[bar.end() :]  # only what was printed right after the bar
        if "loss" not in text and not any(literal in text for literal in self.literals):
            return
        if trainer_dict(text) or is_keras_frame(text):
            return
        reading = read(text)
        if reading is None or not self._is_report(reading, line.place.line):
            return
        _, trained, metrics = reading
        if trained.elapsed is not None and not (
            self._is_clock(trained) and line.place.time is None
        ):
            trained.elapsed = None
        counted = trained.step is not None
        if counted or (trained.epoch, trained.loss, trained.validation_loss) != (None, None, None):
            yield trained
        if metrics:
            yield Measured(metrics, None if trained.step is None else (trained.epoch, trained.step))

    def _is_report(self, reading: Reading, number: int) -> bool:
        layout, trained, metrics = reading
        if layout.loose_words > _MOST_LOOSE_WORDS:
            return False
        if trained.step is None and trained.epoch is None:
            if layout.loss_kind is LossKind.PLAIN or layout.loss_is_named_training:
                self._number_the_loss(trained, number)
            return trained.step is not None or self._is_result(reading)
        if trained.loss is not None:
            in_place = layout.opens_with_counter or (
                trained.step is not None and not layout.loose_words
            )
            if layout.loss_kind is LossKind.TERM and not in_place:
                return False
            self._saw_counted_loss = True
            return True
        if trained.validation_loss is not None:
            return True
        if not layout.opens_with_counter:
            return False
        if trained.step is None:  # a heading may have a word or two, or the learning rate
            brief = layout.loose_words <= 2 and (not metrics or bool(trained.total_epochs))
            return layout.has_results or brief
        if not metrics and trained.total_steps and not layout.loose_words:
            self._announced = (trained, number)
        return layout.has_results or (trained.epoch is not None and len(metrics) > 1)

    def _number_the_loss(self, trained: Trained, number: int) -> None:
        """Some loggers put the step on a line of its own, and the figures under it."""
        if self._announced and trained.loss is not None:
            (heading, heading_number), self._announced = self._announced, None
            if number - heading_number <= _LINES_UNDER_A_HEADING:
                trained.step, trained.total_steps = heading.step, heading.total_steps
                trained.epoch, trained.total_epochs = heading.epoch, heading.total_epochs
                trained.within_epoch = heading.within_epoch

    def _is_result(self, reading: Reading) -> bool:
        """Without a counter, a loss may be an evaluation's, a quantizer's or a setting."""
        layout, trained, _ = reading
        if layout.step or any(_is_whole(loss) for loss in (trained.loss, trained.validation_loss)):
            return False
        sure = layout.loss_is_named_training or (
            layout.loss_kind is LossKind.PLAIN and not self._saw_counted_loss
        )
        if not sure or layout.loose_words > _MOST_LOOSE_WORDS_UNCOUNTED:
            trained.loss = trained.text = None
        return trained.loss is not None or trained.validation_loss is not None

    def _is_clock(self, trained: Trained) -> bool:
        if trained.step is None or trained.elapsed is None or self._elapsed_rises is None:
            return False
        (step, elapsed), self._elapsed = self._elapsed, (trained.step, trained.elapsed)
        if trained.step > step:
            if trained.elapsed < elapsed:
                self._elapsed_rises = None
            elif (trained.elapsed - elapsed) * step * 3 >= elapsed * (trained.step - step):
                self._elapsed_rises += 1  # in step with the steps, as noise would not be
        return (self._elapsed_rises or 0) >= _RISES_OF_A_CLOCK


def _is_whole(loss: float | None) -> bool:
    return loss is not None and loss.is_integer()
