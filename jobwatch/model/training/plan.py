"""How long a run will be, for where its steps or epochs come without a total."""

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.model.training.events import Trained, TrainingPlanned
from jobwatch.model.training.inner_loop import Counted
from jobwatch.model.training.step_counter import StepCounter

_LENGTH = re.compile(
    r"""
    (?:(?:train|training|trainer|train_cfg|solver|runner|optimization|args|config|cfg|run)\.)*+
    (?:(?:max|total|number|num|nb|n|of|training|train)[_ -]?+)*+
    (?: (?P<steps>steps|(?<=total_)timesteps|iters|iterations|updates) | epochs
      | (?<=[a-z_])(?:(?P<step>step|iter|iteration|update)|epoch) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# `num_steps` may as well be an epoch's, a rollout's or a sampler's.
_OF_THE_WHOLE_RUN = re.compile(r"(?i)max|total|train")
_COUNT = re.compile(r"[1-9]\d{0,8}(?:\.0)?|[1-9](?:\.\d)?e\+?0?\d")


class Plan(Struct):
    """What the job announces outranks its settings, which may hold lengths that it does not use."""

    steps: int | None = None
    epochs: int | None = None
    _set_steps: int | None = None
    _set_epochs: int | None = None
    _loosely_named: bool = True

    def note(self, event: TrainingPlanned) -> None:
        self.steps, self.epochs = event.steps or self.steps, event.epochs or self.epochs

    def note_settings(self, values: dict[str, str]) -> None:
        for name, value in values.items():
            if _COUNT.fullmatch(value) and (length := _LENGTH.fullmatch(name)):
                if not (length["steps"] or length["step"]):
                    self._set_epochs = int(float(value))
                elif (clear := bool(_OF_THE_WHOLE_RUN.search(name))) or self._loosely_named:
                    self._set_steps, self._loosely_named = int(float(value)), not clear

    @property
    def steps_are_a_guess(self) -> bool:
        return not self.steps and self._loosely_named

    @property
    def total_epochs(self) -> int | None:
        return self.epochs or self._set_epochs

    def total_steps(self, event: Trained, counter: StepCounter) -> int | None:
        """A run with a total of epochs may end at that, far short of a limit on its steps."""
        if event.within_epoch or (event.counted is Counted.BATCHES and event.loss is None):
            return None  # these are an epoch's steps, or episodes
        whole_epochs = counter.epoch is not None and not counter.epoch % 1
        by_epochs = counter.total_epochs or (
            self._loosely_named and (whole_epochs or self._set_epochs)
        )
        return self.steps or (None if by_epochs else self._set_steps)
