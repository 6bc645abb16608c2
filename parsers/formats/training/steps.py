"""The line that a training loop prints for itself, and that most frameworks print too."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.model.training import Trained
from jobwatch.model.training.curves import HeldOut
from jobwatch.model.training.inner_loop import Counted
from jobwatch.parsers.format import CLAIMED, LOOK_BACK, Format
from jobwatch.parsers.formats.training.figures.layout import LossKind
from jobwatch.parsers.formats.training.figures.reading import Reading, read
from jobwatch.parsers.formats.training.steps_examples import EXAMPLES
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
    *("]\ttrain", "]\tvalid", "]\teval", "]\ttest", "]\tcv_agg", ":\tlearn:"),  # boosted trees
    *("损失", "損失", "손실", "érdida", "отери"),
)
_MOST_LOOSE_WORDS = 12
_MOST_LOOSE_WORDS_UNCOUNTED = 5
_RISES_OF_A_CLOCK = 4
_RISES_OF_A_COUNT = 2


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
        self._names_its_step = False
        self._unnamed = _UnnamedCount()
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
        if (loss := reading.trained.loss) is not None:
            layout, repeated = reading.layout, self._last_loss.is_repeated_by(reading.trained)
            counted = reading.trained.step is not None or reading.trained.epoch is not None
            if (
                (repeated or not counted)
                and not layout.learns
                and layout.loss_kind is not LossKind.TERM
            ):
                yield LOOK_BACK
                heading, follows = self._heading, repeated and self._last_loss.is_counted
                if heading and (follows or "results" in heading):
                    held_out = HeldOut.TEST if "test" in heading else HeldOut.VALIDATION
                    yield Trained(validation_loss=loss, held_out=held_out)
                    return
            if self._last_loss.outranks(layout, repeated=repeated):
                reading = reading._replace(trained=replace(reading.trained, loss=None, text=None))
        trained = self._report(reading, line.place.line)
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
        if layout.loose_words > _MOST_LOOSE_WORDS:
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
            self._saw_counted_loss = True
            return True
        if trained.validation_loss is not None:
            return True
        if not layout.opens_with_counter:
            return False
        if trained.step is None:  # a heading may have a word or two, or the learning rate
            brief = layout.loose_words <= 2 and (not metrics or bool(trained.total_epochs))
            return layout.has_results or brief
        if not layout.has_results and not layout.loose_words:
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


class _UnnamedCount(Struct):
    """In `[200] loss 0.5` or `i=200 loss=0.5`, the number is the step once it is seen to rise."""

    slot: int = 0
    count: int = 0
    epoch: float | None = None
    rises: int = 0

    def counted(self, reading: Reading, count: int, total: int | None) -> Reading:
        layout, trained = reading.layout, reading.trained
        if (
            not (layout.has_results or layout.loss)
            or layout.loose_words > 2
            or count > (total or count)
        ):
            return reading
        if self.rises < _RISES_OF_A_COUNT:
            went_on = (layout.unnamed_count, trained.epoch) == (self.slot, self.epoch)
            self.rises = self.rises + 1 if went_on and count > self.count else 0
            self.slot, self.count, self.epoch = layout.unnamed_count, count, trained.epoch
        if self.rises < _RISES_OF_A_COUNT or layout.unnamed_count != self.slot:
            return reading
        trained = replace(
            trained,
            step=count,
            total_steps=total,
            within_epoch=trained.epoch is not None,
            counted=Counted.UNNAMED,
        )
        return reading._replace(trained=trained)


def _is_doubtful(kind: LossKind | None) -> bool:
    return kind in (LossKind.TERM, LossKind.OBJECTIVE)


def _is_whole(loss: float | None) -> bool:
    return loss is not None and loss.is_integer()
