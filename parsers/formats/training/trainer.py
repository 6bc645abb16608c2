"""Hugging Face Trainer. Its dicts hold no step: that is in a bar without a description."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.endings import Finished
from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.model.training import Trained
from jobwatch.parsers.examples import trains
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.formats.training.figures.reading import read
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import Frame, frames

_DICT = re.compile(r"\{'(?:loss|eval_[^']{1,80}+|train_runtime)': [^{}]*+(?:\}|$)")
_OWN_COUNTER = re.compile(r"^\{'loss'.*'(?:step|iter|iteration|global_step/max_steps)': ")
# Only a run that trains says these, so the next bar is its own even before any dict.
_TRAINING_BEGINS = (
    "* Running training *",
    "max_steps is given, it will override",
    "is incompatible with gradient checkpointing",
)
_LABELS = ("", "Train", "Training")  # its own has none, but what builds on it may
_MOST_BARS = 8
# Version 4 rounds the epoch to two places, but it is never a whole one numbered 0.
_BEGUN = 0.001


def trainer_dict(text: str) -> str | None:
    found = _DICT.search(text) if "{'" in text else None
    return found[0] if found and not _OWN_COUNTER.search(found[0]) else None


def _bar(done: int, total: int, elapsed: int) -> str:
    return (
        f"\r{100 * done // total:3}%|##        | {done}/{total} [00:{elapsed:02}<00:30,  2.00it/s]"
    )


class Trainer(Format):
    name = "trainer"
    reads = "Hugging Face Trainer 4 and 5, and what builds on it: TRL, Axolotl, LLaMA-Factory"
    checked_against = "real output"
    literals = ("{'loss': ", "{'eval_", "{'train_runtime': ", "%|", *_TRAINING_BEGINS)
    routine = True
    examples = (
        trains(
            _bar(20, 90, 10)
            + "\n{'loss': 0.9312, 'grad_norm': 1.5, 'learning_rate': 4e-05, 'epoch': 0.67}\n"
            + _bar(24, 90, 12),
            *(24, 90, 0.9312, {"learning_rate": 4e-5}, ("tqdm",)),
        ),
        trains(
            _bar(30, 90, 15)
            + "{'loss': '2.051e+04', 'grad_norm': 'inf', 'rewards/chosen': '-0.5', 'epoch': '1'}\n",
            *(30, 90, 20510, {"rewards/chosen": -0.5}, ("tqdm",)),
        ),
        trains(
            _bar(30, 90, 15)
            + "\n"
            + _bar(4, 4, 2)
            + "\x1b[A{'eval_loss': 1.07, 'eval_runtime': 2.1, 'epoch': 1.0}",
            *(30, 90, None, {"eval_loss": 1.07}, ("tqdm",)),
        ),
        trains(
            "***** Running training *****\n" + _bar(7, 90, 3),
            7,
            90,
            None,
            also=("tqdm", "closing-lines"),
        ),
        Example(
            _bar(90, 90, 45) + "\n" + _bar(4, 4, 2) + "\n{'loss': 0.41, 'epoch': 3.0}\n"
            "{'train_runtime': 45.2, 'train_steps_per_second': 1.99, 'train_loss': 0.77, 'epoch': 3.0}",
            {"training": {"step": 90, "total_steps": 90, "loss": 0.41}, "outcome": "succeeded"},
            ("tqdm",),
        ),
    )

    def __init__(self) -> None:
        self._total: float | None = None
        """The training bar's, which tells it from an evaluation's."""
        self._expecting_bar = False
        self._drawn: dict[float, Frame] = {}
        """The unnamed bars since the last loss, by total, the newest last."""
        self._openings: dict[float, list[Frame]] = {}
        """Their first two counts, which show a resume."""
        self._dict_line = -1

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        if "%|" in text and not line.depth:
            for frame in frames(text):
                if frame.label in _LABELS and frame.total and frame.unit == "it":
                    redrawn = line.place.line == self._dict_line + 1
                    self._dict_line = -1
                    if frame.postfix or (self._is_no_news(frame, frame.total) and not redrawn):
                        continue
                    if self._is_its_bar(frame, frame.total):
                        # A quick bar skips frames, but is redrawn under each dict, at its step.
                        step = _step(frame)
                        yield replace(step, dates_the_last=True) if redrawn else step
        if "{" in text and (found := trainer_dict(text)):
            self._dict_line = line.place.line
            yield from self._dict(found)
        elif text[-1] != "]" and any(sign in text for sign in _TRAINING_BEGINS):
            unfinished = [f for f in self._drawn.values() if f.done == 0]
            self._total = unfinished[-1].total if unfinished else self._total
            self._expecting_bar = not unfinished

    def _is_no_news(self, frame: Frame, total: float) -> bool:
        """The bar is drawn again below any message."""
        before = self._drawn.get(total)
        return before is not None and before.done == frame.done and 0 < frame.done < total

    def _is_its_bar(self, frame: Frame, total: float) -> bool:
        """Notes a frame that is drawn like Trainer's: with no label and no postfix."""
        drawn = self._drawn
        if drawn.pop(total, None) is None and len(drawn) >= _MOST_BARS:
            del drawn[next(iter(drawn))]
        drawn[total] = frame
        if total == self._total:
            self._expecting_bar = False
            return True
        if not frame.done:
            self._openings = {key: kept for key, kept in self._openings.items() if key in drawn}
            self._openings[total] = [frame]
        elif (opening := self._openings.get(total)) and len(opening) == 1:
            opening.append(frame)
        if not self._expecting_bar:
            return False
        self._total, self._expecting_bar = total, False
        return True

    def _dict(self, text: str) -> Iterator[Event]:
        reading = read(text)
        if reading is None:
            return
        _, trained, metrics, _ = reading
        closing = text.startswith("{'train_runtime'")
        if not text.startswith("{'loss'"):  # `train_loss` is the whole run's mean
            trained = replace(trained, loss=None, text=None)
        bar = self._training_bar(evaluating=text.startswith("{'eval_"))
        if bar and bar.total != self._total:
            self._total = bar.total
            opening = self._openings.pop(bar.total or 0, [])
            yield from map(_step, [*(each for each in opening if each.done < bar.done), bar])
        if trained.loss is not None:
            self._drawn.clear()
        yield Trained(
            epoch=_BEGUN if trained.epoch == 0 else trained.epoch,
            loss=trained.loss,
            validation_loss=trained.validation_loss,
            grad_norm=trained.grad_norm,
            text=trained.text,
        )
        yield Measured(metrics)
        if closing:
            yield Finished(text[: caps.TEXT])

    def _training_bar(self, *, evaluating: bool) -> Frame | None:
        """The dicts are buffered, so other bars may have come and gone before they appear."""
        bars = list(self._drawn.values())
        running = [bar for bar in bars if bar.done != bar.total]
        if evaluating:
            return None if self._total else max(running, key=_elapsed, default=None)
        if running and running[-1] is bars[-1] and self._total not in self._drawn:
            return running[-1]
        if self._total and not running:
            return None
        return max(bars, key=_elapsed, default=None)


def _elapsed(frame: Frame) -> float:
    return frame.elapsed or 0


def _step(frame: Frame) -> Trained:
    done, total = int(frame.done), int(frame.total or 0)
    return Trained(done, total, elapsed=frame.elapsed, from_bar=True, bar_rate=frame.rate)
