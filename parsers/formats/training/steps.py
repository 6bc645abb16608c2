"""The line that a training loop prints for itself, and that most frameworks print too."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.model.training import Trained
from jobwatch.model.training.curves import HeldOut
from jobwatch.parsers.format import CLAIMED, LOOK_BACK, Format
from jobwatch.parsers.formats.training.figures.layout import LossKind
from jobwatch.parsers.formats.training.figures.reading import Reading, read
from jobwatch.parsers.formats.training.steps_examples import EXAMPLES
from jobwatch.parsers.formats.training.unnamed_count import UnnamedCount
from jobwatch.parsers.formats.training.whose_loss import (
    LINES_UNDER_A_HEADING,
    LastLoss,
    evaluation_heading,
)
from jobwatch.parsers.glue import after_frames, holds_a_frame
from jobwatch.parsers.line import Line

_LITERALS = (
    *("loss", "Loss", "LOSS", "Cost after", "poch", "EPOCH", "pisode", "Batch ", "[batch="),
    *("step ", "step:", "step=", 'step"', "Step ", "Step:", "STEP", "timesteps "),
    *("iter ", "iter:", "iter=", "Iter ", "Iter:", "ITER ", "teration ", "teration:"),
    *("]\ttrain", "]\tvalid", "]\teval", "]\ttest", "]\tcv_agg"),  # boosted trees
    *("损失", "損失", "손실", "érdida", "отери"),
)
_MOST_LOOSE_WORDS = 12
_MOST_LOOSE_WORDS_UNCOUNTED = 5
_RISES_OF_A_CLOCK = 4


class Steps(Format):
    name = "steps"
    reads = (
        "`step 120/5000 | loss: 2.31` in any spelling: your own, nanoGPT, torchtitan, NeMo, JSON"
    )
    checked_against = "real output"
    literals = _LITERALS
    literals_decide = True
    routine = True
    general = True
    claims = False  # `test loss 0.4, test accuracy 0.9` is also a result
    looks_past_blanks = True
    examples = EXAMPLES

    def __init__(self) -> None:
        self._saw_counted_loss = False
        self._announced: tuple[Trained, int] | None = None
        """A step that had a line to itself, and that line's number."""
        self._heading = ""
        """Of an evaluation, above the line in hand."""
        self._last_loss = LastLoss()
        self._loss_line = 0
        self._names_its_step = False
        self._unnamed = UnnamedCount()
        self._stopwatch = _Stopwatch()

    def parse(self, line: Line) -> Iterator[Event]:
        text = after_frames(line.text)  # the frames themselves are for `postfixes`
        if holds_a_frame(text):
            return
        if text != line.text and not any(literal in text for literal in _LITERALS):
            return
        reading = read(text)
        if reading is None:
            return
        if reading.unnamed_count and not self._names_its_step:
            reading = self._unnamed.counted(reading, *reading.unnamed_count)
        number = line.place.line
        trained = self._report(reading, number)
        if reading.trained.loss is not None:
            repeated = self._last_loss.is_repeated_by(trained or reading.trained)
            apart, self._loss_line = number > self._loss_line + 1, number
            if apart and _may_be_an_evaluations(reading, repeated=repeated):
                yield LOOK_BACK
                if "results" in self._heading or (
                    self._heading and repeated and self._last_loss.is_counted
                ):
                    yield from _evaluation(reading, self._heading)
                    return
            if trained and self._last_loss.outranks(reading.layout, repeated=repeated):
                trained = replace(trained, loss=None, text=None)
        if trained is None:
            return
        self._last_loss.note(reading.layout, trained)
        self._names_its_step |= bool(reading.layout.step) and trained.loss is not None
        metrics = reading.metrics
        step, elapsed = trained.step, trained.elapsed
        if elapsed is not None:
            trusted = step is not None and self._stopwatch.runs_on(step, elapsed)
            if not trusted or line.place.time is not None:
                trained = replace(trained, elapsed=None)
        if (
            step is not None
            or (trained.epoch, trained.loss, trained.validation_loss) != (None,) * 3
        ):
            yield trained
        if metrics:
            alone = trained.loss is None and not trained.within_epoch
            moment = None if step is None else (trained.epoch, step)
            yield Measured(metrics, moment, own_step=step if alone else None)
        if step is not None or trained.epoch is not None:
            yield CLAIMED

    def look_back(self, above: Iterator[Line]) -> None:
        self._heading = evaluation_heading(above)

    def _report(self, reading: Reading, number: int) -> Trained | None:
        layout, trained = reading.layout, reading.trained
        # Text that the model wrote may follow a whole report.
        whole = layout.opens_with_counter and trained.total_steps and trained.loss is not None
        if layout.loose_words > _MOST_LOOSE_WORDS and not whole:
            return None
        if trained.step is not None or trained.epoch is not None:
            return trained if self._is_counted_report(reading, number) else None
        if layout.loss_kind is LossKind.PLAIN or layout.loss_is_named_training:
            trained = self._numbered(trained, number)
        return trained if trained.step is not None else self._uncounted(reading)

    def _is_counted_report(self, reading: Reading, number: int) -> bool:
        layout, trained, metrics, unnamed = reading
        if unnamed and trained.step is not None:
            self._saw_counted_loss |= trained.loss is not None
            return True
        if trained.loss is not None:
            only_fields = trained.step is not None and not layout.loose_words
            if _is_doubtful(layout.loss_kind) and not (layout.opens_with_counter or only_fields):
                return False
            self._saw_counted_loss, self._announced = True, None
            return True
        if trained.validation_loss is not None:
            return True
        if not layout.opens_with_counter:
            return False
        if trained.step is None:  # a heading may have a word or two, or the learning rate
            brief = layout.loose_words <= 2 and (not metrics or bool(trained.total_epochs))
            return layout.has_results or brief
        # Beside an epoch, a count without a total may be its length: `Epoch 4 | Steps: 28`.
        if not (layout.has_results or layout.loose_words) and (
            trained.total_steps or trained.epoch is None
        ):
            self._announced = (trained, number)
        in_an_epoch = trained.epoch is not None and (trained.total_steps or len(metrics) > 1)
        return layout.has_results or bool(in_an_epoch)

    def _numbered(self, trained: Trained, number: int) -> Trained:
        """Some loggers put the step on a line of its own, and the figures under it."""
        if self._announced and trained.loss is not None:
            (heading, heading_number), self._announced = self._announced, None
            if number - heading_number <= LINES_UNDER_A_HEADING:
                return replace(
                    trained,
                    step=heading.step,
                    total_steps=heading.total_steps,
                    epoch=heading.epoch,
                    total_epochs=heading.total_epochs,
                    within_epoch=heading.within_epoch,
                )
        return trained

    def _uncounted(self, reading: Reading) -> Trained | None:
        """Without a counter, a loss may be an evaluation's, a quantizer's or a setting."""
        layout, trained = reading.layout, reading.trained
        if layout.step or any(_is_whole(loss) for loss in (trained.loss, trained.validation_loss)):
            return None
        in_an_epoch = self._last_loss.is_counted and layout.loss_kind is not LossKind.OBJECTIVE
        plain = layout.loss_kind is LossKind.PLAIN or in_an_epoch
        sure = (plain and not self._saw_counted_loss) or layout.loss_is_named_training
        if not sure or layout.loose_words > _MOST_LOOSE_WORDS_UNCOUNTED:
            trained = replace(trained, loss=None, text=None)
        return None if trained.loss is None and trained.validation_loss is None else trained


class _Stopwatch(Struct):
    """Tells the time since the start from the time since the last line: both are `elapsed`."""

    step: int = 0
    elapsed: float = 0
    rises: int = 0
    fell: bool = False

    def runs_on(self, step: int, elapsed: float) -> bool:
        if step > self.step:
            self.fell |= elapsed < self.elapsed
            # Noise rises too, but not in proportion to the steps.
            self.rises += (elapsed - self.elapsed) * self.step * 3 >= self.elapsed * (
                step - self.step
            )
        self.step, self.elapsed = step, elapsed
        return self.rises >= _RISES_OF_A_CLOCK and not self.fell


def _may_be_an_evaluations(reading: Reading, *, repeated: bool) -> bool:
    layout = reading.layout
    uncounted = reading.trained.step is None and reading.trained.epoch is None
    return (repeated or uncounted) and not (layout.learns or _is_doubtful(layout.loss_kind))


def _evaluation(reading: Reading, heading: str) -> Iterator[Event]:
    if not reading.layout.loose_words:  # which might name another model
        held_out = HeldOut.TEST if "test" in heading else HeldOut.VALIDATION
        yield Trained(validation_loss=reading.trained.loss, held_out=held_out)
        yield Measured({f"val {name}": value for name, value in reading.metrics.items()})


def _is_doubtful(kind: LossKind | None) -> bool:
    return kind in (LossKind.TERM, LossKind.OBJECTIVE)


def _is_whole(loss: float | None) -> bool:
    return loss is not None and loss.is_integer()
