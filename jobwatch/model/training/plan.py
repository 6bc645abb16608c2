"""How long a run will be, for where its steps or epochs come without a total."""

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.model.training.events import TrainingPlanned

_LENGTH = re.compile(
    r"""
    (?:(?:train|training|trainer|train_cfg|solver|runner|optimization|args|config|cfg|run)\.)*+
    (?P<qualified>(?:(?:max|total|num|n|nb|number|of|train|training)[_ -]?+)*+)
    (?: (?P<steps>(?:time)?steps|iters|iterations|updates) | epochs
      | (?<=[a-z_])(?:(?P<step>step|iter|iteration|update)|epoch) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_COUNT = re.compile(r"[1-9]\d{0,8}(?:\.0)?|[1-9](?:\.\d)?e\+?0?\d")


class Plan(Struct):
    """What the job announces outranks its settings, which may hold lengths that it does not use."""

    steps: int | None = None
    epochs: int | None = None
    _set_steps: int | None = None
    _set_epochs: int | None = None

    def note(self, event: TrainingPlanned) -> None:
        self.steps, self.epochs = event.steps or self.steps, event.epochs or self.epochs

    def note_settings(self, values: dict[str, str]) -> None:
        for name, value in values.items():
            if (length := _LENGTH.fullmatch(name)) and _COUNT.fullmatch(value):
                if not (length["steps"] or length["step"]):
                    self._set_epochs = int(float(value))
                elif length["qualified"] or not self._set_steps:
                    self._set_steps = int(float(value))

    @property
    def total_epochs(self) -> int | None:
        return self.epochs or self._set_epochs

    def total_steps(self, *, by_epochs: bool) -> int | None:
        """`by_epochs`: the run counts epochs towards a total, and so may end at that."""
        return self.steps or (None if by_epochs else self._set_steps)
