"""Figures on a tqdm bar: `set_postfix`, `set_description`, and so Lightning and torchtune."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.model.training import Trained
from jobwatch.parsers.examples import trains
from jobwatch.parsers.format import CLAIMED, Example, Format
from jobwatch.parsers.formats.training.figures.reading import read
from jobwatch.parsers.formats.training.figures.vocabulary import lone_words, scope_of
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import Frame, frames

_COUNTS_EPOCHS = re.compile(r"(?i)\bepochs?\b(?![ :#=\[(]{0,4}\d)")
_TORCHTUNE = re.compile(r"(\d{1,6})\|\d{1,9}\|")


def _bar(
    label: str,
    postfix: str,
    step: int | None,
    total: int | None,
    loss: float | None,
    **metrics: float,
) -> Example:
    log = f"{label}:  25%|██▌       | 60/240 [00:20<01:00,  3.00it/s{postfix}]"
    return trains(log, step, total, loss, metrics, also=("tqdm",))


class Postfixes(Format):
    name = "postfixes"
    reads = "the loss and other figures in a tqdm bar's postfix or description"
    checked_against = "real output"
    literals = ("loss", "Loss", "LOSS", "poch", "acc=", "accuracy=", "lr=", "reward=")
    literals_decide = True
    routine = True
    claims = False  # a message may be glued to the last frame
    examples = (
        _bar("Steps", ", lr=0.0001, step_loss=0.083", 60, 240, 0.083, lr=1e-4),
        _bar(
            "Epoch 2",
            ", v_num=3, train_loss_step=0.620, val_loss=0.810, train_loss_epoch=0.700",
            60,
            240,
            0.62,
            val_loss=0.81,
        ),
        _bar("Epoch 2", ", v_num=b7x1", 60, 240, None),
        _bar("epoch 4/9 loss 1.250", "", 60, 240, 1.25),
        _bar("1|60|Loss: 0.9375", "", 60, 240, 0.9375),
        _bar("Epochs", ", loss=0.35", None, None, 0.35),
        trains(
            "".join(
                f"\repoch {n}, loss 0.5:  {n}%|#   | {n}/100 [00:0{n}<01:30,  1.00it/s]"
                for n in range(1, 6)
            ),
            *(None, None, 0.5),
            also=("tqdm",),
        ),
        _bar("Validating", ", loss=0.48", None, None, None, **{"val loss": 0.48}),
        Example(
            " 25%|██▌       | 5/20 [10:00<30:00, 120.00s/trial, best loss: -0.8100]",
            {"training": None, "metrics": {"best loss": {"last": -0.81}}},
            ("tqdm",),
        ),
    )

    def __init__(self) -> None:
        self._last = ""
        self._before: tuple[float, float, float | None] | None = None
        """The last frame's epoch, count and total."""
        self._counts_epochs = False

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        drawn = "%|" in text or "/s" in text or "s/it" in text
        if drawn and (events := [each for frame in frames(text) for each in self._frame(frame)]):
            yield from events
            if text.endswith("]"):
                yield CLAIMED

    def _frame(self, frame: Frame) -> Iterator[Event]:
        label = frame.label
        if torchtune := _TORCHTUNE.match(label):
            label = f"epoch {torchtune[1]} {label[torchtune.end() :]}"
        text = f"{label} | {frame.postfix}"
        reading = read(text)
        # A bar that is reset for the next epoch is first drawn with its old text.
        if reading is None or (text == self._last and not frame.done):
            return
        layout, trained, metrics, _ = reading
        evaluating = (layout.scope or scope_of(lone_words(label))) == "validation"
        figured = trained.loss is not None or trained.validation_loss is not None
        if evaluating:
            if trained.validation_loss is not None:
                yield Trained(validation_loss=trained.validation_loss, held_out=trained.held_out)
        elif figured or (trained.epoch is not None and layout.opens_with_counter):
            if self._follows_epochs(frame, trained.epoch):
                total = int(frame.total or 0) or None
                yield replace(trained, total_epochs=total, elapsed=frame.elapsed, stepless=True)
            else:
                yield _counted_by(frame, trained)
        if metrics and layout.has_results:
            yield Measured(metrics, (trained.epoch, frame.done), lingers=True)
        self._last = text

    def _follows_epochs(self, frame: Frame, epoch: float | None) -> bool:
        """The count and the epoch in the label rise together."""
        before = self._before
        self._before = None if epoch is None else (epoch, frame.done, frame.total)
        if epoch is None or not before or before[2] != frame.total or abs(epoch - frame.done) > 1:
            self._counts_epochs = False
        elif epoch > before[0] and frame.done >= before[1] > 1 and abs(before[0] - before[1]) <= 1:
            self._counts_epochs = True
        return self._counts_epochs


def _counted_by(frame: Frame, trained: Trained) -> Trained:
    done, total = int(frame.done), int(frame.total or 0) or None
    trained = replace(trained, elapsed=frame.elapsed, bar_rate=frame.rate)
    if total is None and trained.total_steps:  # `tqdm(enumerate(loader))` knows no length
        return replace(trained, bar_rate=None, within_epoch=True, from_bar=True)
    if frame.unit.startswith("epoch") or (
        trained.epoch is None and _COUNTS_EPOCHS.search(frame.label)
    ):
        return replace(trained, epoch=min(done + 1, total or done + 1), total_epochs=total)
    if (
        trained.total_epochs is None
        or trained.total_epochs != total
        or trained.epoch not in (done, done + 1)
    ):
        return replace(trained, step=done, total_steps=total, within_epoch=True, from_bar=True)
    return trained
