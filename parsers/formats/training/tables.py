"""A heading of columns over rows of bare numbers: fastai, Trainer in a notebook, a CSV."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.model.training import Trained
from jobwatch.parsers.examples import trains
from jobwatch.parsers.format import KEEP_READING, Format
from jobwatch.parsers.formats.training.figures import vocabulary as known
from jobwatch.parsers.formats.training.figures.reading import quoted_if_not_finite
from jobwatch.parsers.formats.training.figures.vocabulary import words_of
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import to_float

_NAME = r"(?:[A-Za-z#][\w/@().%-]{0,60}+|\([\w/%]{1,12}\))"
_HEADING = re.compile(rf"[ |│┃]*+{_NAME}(?:[ |│┃,]++{_NAME}){{1,60}}+[ |│┃,]*+")
_WIDE_GAP = re.compile(r" *+[|│┃,] *+| {2,}+")
_TWO_WORDS = re.compile(r"(?i)\b(train|training|val|valid|validation|test) (?=\w)")
_COUNT = re.compile(r"(\d{1,9}+)(?:\.0)?(?: ?/ ?(\d{1,9}+))?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_RULE = re.compile(r"[-=+|: ─-╿]++")
_NO_METRICS = ("time",)
_MOST_NAME_WORDS = 4
# Warnings and an evaluation come between rows.
_PATIENCE = 3


class Tables(Format):
    name = "tables"
    reads = "columns of losses by epoch or step: fastai, Trainer in a notebook, a CSV"
    checked_against = "source"
    literals = (
        *("Training Loss", "train_loss", "Train Loss", "train loss", "Train loss", "Train_Loss"),
        *(
            f"{gap}{name}"
            for gap in (",", ", ", ";", ',"', "\t", "/")
            for name in ("loss", "Loss", "LOSS")
        ),
        *("Loss  ", "loss  ", "LOSS ", "| Loss ", "┃ Loss ", ",val_loss", ",train/"),
    )
    literals_decide = True
    examples = (
        trains(
            "| lr  | Iter   | Loss   |\n+-----+--------+--------+\n| 0.1 | 40/900 | 1.2500 |",
            *(40, 900, 1.25, {"lr": 0.1}),
        ),
        trains(
            "train loss   val loss   val acc\n     0.750      0.875     0.625", None, None, 0.75
        ),
        trains(
            "epoch,acc,loss,mask_loss,val_acc,val_loss\n0,0.75,0.5,0.125,,\n1,0.8,0.25,0.125,,0.375",
            *(None, None, 0.25, {"val_loss": 0.375}),
        ),
        trains(
            "Step\tTraining Loss\tValidation Loss\tWer\n200\tNo log\t1.900000\t0.81\n400\t1.450000\t1.200000\t0.55",
            *(400, None, 1.45, {"Validation_Loss": 1.2, "Wer": 0.55}),
        ),
        trains(
            "epoch     train_loss  valid_loss  accuracy  time\n0         0.640000    0.410000    0.850000  00:31",
            *(None, None, 0.64, {"accuracy": 0.85}),
        ),
    )

    def __init__(self) -> None:
        self._columns: list[str] = []
        self._patience = 0

    def parse(self, line: Line) -> Iterator[Event]:
        text = _as_plain_csv(line.text)
        if _HEADING.fullmatch(text) and (columns := _columns_of(text)):
            self._columns, self._patience = columns, _PATIENCE
            yield KEEP_READING
            return
        if not self._patience:
            return
        if events := self._row(_as_plain_csv(line.message)):
            self._patience = _PATIENCE
            yield from events
        elif not _RULE.fullmatch(text):
            self._patience -= 1
        if self._patience:
            yield KEEP_READING

    def _row(self, text: str) -> list[Event]:
        cells = _cells_of(text.replace("No log", "-"))
        if len(cells) < 2 or to_float(cells[0].partition("/")[0]) is None:
            return []
        if cells[1].isalpha() and to_float(cells[1]) is None:  # `3 epochs in 5 s`
            return []
        trained, values = Trained(), {}
        for name, cell in zip(self._columns, cells, strict=False):
            if unit := _counted_in(name):
                if not (count := _COUNT.fullmatch(cell)):
                    continue
                done, total = int(count[1]), int(count[2]) if count[2] else None
                if unit == "epoch":
                    trained = replace(trained, epoch=done, total_epochs=total)
                else:
                    trained = replace(trained, step=done, total_steps=total)
            elif name not in _NO_METRICS and (value := to_float(cell)) is not None:
                values[name] = value
        if not values:
            return []
        validation_loss = _loss_of(values, known.VALIDATION - known.TEST)
        if validation_loss is None:
            validation_loss = _loss_of(values, known.TEST)
        trained = replace(trained, loss=_loss_of(values, None), validation_loss=validation_loss)
        moment = None if trained.step is None else (trained.epoch, trained.step)
        return [quoted_if_not_finite(trained, text), Measured(values, moment)]


def _as_plain_csv(text: str) -> str:
    return text.replace('"', "").replace(";", ",")


def _columns_of(text: str) -> list[str]:
    """Empty, unless one is a loss, and either one counts or that loss is the training's."""
    text = text.strip(" |│┃,")
    names = _WIDE_GAP.split(text)
    if len(names) == 1 or any(len(name.split()) > _MOST_NAME_WORDS for name in names):
        names = _TWO_WORDS.sub(r"\1_", text).split()
    columns = [name.replace(" ", "_") for name in names]
    losses = [words for words in map(words_of, columns) if "loss" in words]
    counted = any(map(_counted_in, columns[:3]))
    of_training = len(losses) > 1 and any(known.scope_of(each) == "training" for each in losses)
    is_ultralytics = "gpu_mem" in text.lower()
    return columns if losses and (counted or of_training) and not is_ultralytics else []


def _counted_in(column: str) -> str:
    name = "".join(word for word in words_of(column) if word not in ("global", "trainer"))
    if name in known.EPOCH or column == "E":
        return "epoch"
    return "step" if known.STEP_PREFERENCE.get(name) in (0, 1) or column == "#" else ""


def _cells_of(text: str) -> list[str]:
    text = _THOUSANDS.sub("", text.strip(" |│┃")) if " " in text else text
    if "," in text or "|" in text or "│" in text:
        return [cell.strip() for cell in text.replace("│", ",").replace("|", ",").split(",")]
    return text.split()


def _loss_of(values: dict[str, float], scope: frozenset[str] | None) -> float | None:
    """The plain one, or else the sum of the terms. Without a scope, the training's."""
    terms = []
    for name, value in values.items():
        words = set(words_of(name))
        in_scope = words & scope if scope else not words & known.VALIDATION
        if in_scope and "loss" in words and not words & known.NO_LOSS:
            if words <= known.PLAIN_LOSS | known.TRAINING | known.VALIDATION:
                return value
            terms.append(value)
    return sum(terms) if terms else None
