"""Keras 1 to 3. The `steps` format reads the `Epoch 2/10` headings."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.bars import Progress
from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.model.training import Trained
from jobwatch.parsers.examples import trains
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.formats.training.figures.reading import quoted_if_not_finite, read
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import CLOCK, clock_seconds

_HEADING = re.compile(r"Epoch \d{1,6}/\d{1,6}$")
_FRAME = re.compile(
    rf"""
    (?: (?<![\d.])(?P<done>\d{{1,9}}+)/(?:(?P<total>\d{{1,9}}+)|Unknown)
        (?P<bar>\ \[[=>.]{{1,80}}+\]|\ [━─?]{{1,80}}+)?(?:\ -)?
      | ^\ *+- )
    \ (?P<eta>ETA:\ )?(?:(?P<seconds>\d{{1,7}}+)s|(?P<clock>{CLOCK}))
    (?:(?:\ -)?\ \d{{1,7}}+[mu]?s/epoch)?
    (?:(?:\ -)?\ (?P<each>\d{{1,7}}+)(?P<unit>[mu]?s)/(?:step|sample))?
    (?P<figures>(?:\ -\ [\w/@.()\ ]{{1,80}}+:\ (?:[-+\w.%]{{1,30}}+|\[[^\]]{{0,400}}+\]))*+)
    """,
    re.VERBOSE,
)
_SECONDS_IN = {"s": 1, "ms": 1e-3, "us": 1e-6}
_SIGNS = ("s/step", "s/sample", " - ETA: ", "s - loss: ")


def is_keras_frame(text: str) -> bool:
    signed = "s/s" in text or " - ETA: " in text or "s - loss: " in text
    return signed and _frame_in(text) is not None


def _frame_in(text: str) -> re.Match[str] | None:
    """The last one: where the CRs were lost, a line holds a whole epoch."""
    frames = [
        each
        for each in _FRAME.finditer(text)
        if each["figures"] or each["each"] or (each["eta"] and "loss" not in text[each.end() :])
    ]
    return frames[-1] if frames else None


def _fits(
    frames: str, step: int | None, total: int | None, loss: float, **metrics: float
) -> Example:
    return trains(f"Epoch 3/12\n{frames}", step, total, loss, metrics, also=("steps",))


class Keras(Format):
    name = "keras"
    reads = "Keras 2 and 3: the bars of `fit` and `evaluate`, and `verbose=2`"
    checked_against = "real output"
    literals = (*_SIGNS, "Epoch ")
    examples = (
        _fits(
            "\b\b\b\r\x1b[1m 80/250\x1b[0m \x1b[32m━━━━━━\x1b[0m\x1b[37m━━━━━━━━━━━━━━\x1b[0m \x1b[1m1:08\x1b[0m 400ms/step - accuracy: 0.7710 - loss: 0.7200",
            *(80, 250, 0.72),
            accuracy=0.771,
        ),
        _fits(
            "250/250 ━━━━━━━━━━━━━━━━━━━━ 101s 402ms/step - loss: 0.5500 - val_loss: 8.4000e-04",
            250,
            250,
            0.55,
            val_loss=8.4e-4,
        ),
        _fits("     80/Unknown 32s 400ms/step - loss: 0.7200", 80, None, 0.72),
        _fits("250/250 - 101s - 402ms/step - loss: 0.5500", 250, 250, 0.55),
        _fits("250/250 - 101s - loss: 0.5500 - 101s/epoch - 402ms/step", 250, 250, 0.55),
        _fits(" 80/250 [========>.....................] - ETA: 1:08 - loss: 0.7200", 80, 250, 0.72),
        _fits("250/250 - 9s - f1 (macro): [0.5 0.75] - loss: 0.5500", 250, 250, 0.55),
        _fits(" - 41s - loss: 0.4400 - acc: 0.8100 - val_loss: 0.5100", None, None, 0.44, acc=0.81),
        _fits(
            "250/250 - 9s - 36ms/step - loss: 0.5500\n250/250 - 2s - 8ms/step - loss: 0.5100",
            250,
            250,
            0.55,
        ),
        _fits(
            "250/250 [==============================] - 9s 36ms/step - loss: 0.5500\n"
            "40/40 [==============================] - 1s 20ms/step - loss: 0.9000",
            *(250, 250, 0.55),
        ),
    )

    def __init__(self) -> None:
        self._heading = ""
        """While an epoch lasts. `evaluate` draws the same bar, but under no heading."""
        self._counts: tuple[int, int | None] | None = None

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        frame = _frame_in(text) if any(sign in text for sign in _SIGNS) else None
        if frame is None:
            if heading := _HEADING.search(text):
                self._heading, self._counts = heading[0], None
            return
        done, total = (int(count) if count else None for count in frame.group("done", "total"))
        seconds = int(frame["seconds"]) if frame["seconds"] else clock_seconds(frame["clock"])
        each = int(frame["each"]) * _SECONDS_IN[frame["unit"]] if frame["each"] else None
        reading = read(frame["figures"])
        fitting = self._is_fitting(done, total) or "val_loss" in frame["figures"]
        if done is not None:
            # The time is what is left, except on the last frame and where there is no total.
            over = total in (None, done) and not frame["eta"]
            elapsed, left = (seconds, None) if over else (None, seconds)
            label = self._heading if fitting else "evaluating"
            yield Progress(label, done, total, "step", elapsed, left, 1 / each if each else None)
        if done == total and (not frame["bar"] or " - val_" in frame["figures"]):
            self._heading = ""
        if reading is None:
            return
        if not fitting:
            yield Measured({f"eval_{name}": value for name, value in reading.metrics.items()})
            return
        trained = Trained(
            done,
            total,
            loss=reading.trained.loss,
            validation_loss=reading.trained.validation_loss,
            seconds_each=_seconds_each(done, total, seconds, each),
            within_epoch=True,
            from_bar=done is not None,
        )
        yield quoted_if_not_finite(trained, text)
        yield Measured(reading.metrics)

    def _is_fitting(self, done: int | None, total: int | None) -> bool:
        if done is None:
            return True
        if self._counts:
            done_before, total_before = self._counts
            if total_before not in (None, total):
                return False
            if done < done_before:
                self._heading = ""
        self._counts = (done, total)
        return bool(self._heading)


def _seconds_each(
    done: int | None, total: int | None, seconds: int, each: float | None
) -> float | None:
    if done is None:
        return seconds
    if total is None or done == total:
        return seconds / done if done and seconds >= 10 else each
    return each or seconds / max(total - done, 1)
