"""The box of figures, a row for each, that Stable-Baselines3 and others took from OpenAI Baselines."""

from collections.abc import Iterator
from itertools import islice, takewhile

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.model.training import Trained
from jobwatch.parsers.examples import trains
from jobwatch.parsers.format import CLAIMED, KEEP_READING, LOOK_BACK, Format
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import to_float

_ROW = re.compile(r"\|(?P<indent> ++)(?P<name>[^|]{1,80}+)\|(?P<value>[^|]{0,80}+)\|$")
_OWN_GROUPS = ("rollout/", "time/", "train/")
# The first of these that a box has counts its steps. Spinning Up and guided-diffusion have the last two.
_STEPS = ("total_timesteps", "total timesteps", "misc/total_timesteps", "TotalEnvInteracts", "step")
_OPENINGS = (
    *(f"| {group} " for group in (*_OWN_GROUPS, "eval/")),
    *(f" {name} " for name in _STEPS[:-1]),
    "| samples ",
)
_COUNTERS = (
    "iterations",
    "episodes",
    "n_updates",
    "nupdates",
    "serial_timesteps",
    "Epoch",
    "samples",
)
_LARGEST_COUNT = 1e15


def _box(*rows: tuple[str, object]) -> str:
    rule = "-" * 36 + "\n"
    return rule + "".join(f"| {name:<21} | {value:<8} |\n" for name, value in rows) + rule


class StableBaselines(Format):
    name = "stable-baselines"
    reads = (
        "Stable-Baselines, Baselines, Spinning Up and guided-diffusion: steps, rewards and losses"
    )
    checked_against = "real output"
    literals = _OPENINGS
    literals_decide = True
    examples = (
        trains(
            _box(
                *(("rollout/", ""), ("   ep_rew_mean", "1.5e+03"), ("   env", "Ant")),
                *(("time/", ""), ("   time_elapsed", 40), ("   total_timesteps", 6144)),
                *(("train/", ""), ("   explained_variance", "nan"), ("   value_loss", 12.5)),
            ),
            *(6144, None, None, {"ep_rew_mean": 1500, "value_loss": 12.5}),
        ),
        trains(
            _box(("eval/", ""), ("   mean_reward", -7), ("time/", ""), ("   total_timesteps", 500)),
            *(500, None, None, {"eval mean_reward": -7}),
        ),
        trains(
            _box(("eprewmean", 21.5), ("misc/total_timesteps", "2.05e+03"), ("value_loss", 3)),
            *(2050, None, None, {"eprewmean": 21.5, "value_loss": 3}),
        ),
        trains(
            _box(("Epoch", 1), ("AverageEpRet", -40), ("TotalEnvInteracts", 8000), ("LossV", 9.5)),
            *(8000, None, None, {"AverageEpRet": -40, "LossV": 9.5}),
        ),
        trains(
            _box(("grad_norm", 2), ("loss", 0.25), ("samples", 328), ("step", 40), ("vb", 0.5)),
            *(40, None, 0.25, {"grad_norm": 2, "vb": 0.5}),
        ),
    )

    def __init__(self) -> None:
        self._group = ""
        self._values: dict[str, float] = {}
        self._open = False

    def parse(self, line: Line) -> Iterator[Event]:
        row = _ROW.match(line.text)
        if row is None:
            yield from self.finish()
            return
        if not self._open:
            self._open = True
            yield LOOK_BACK
        self._note(row)
        yield from (CLAIMED, KEEP_READING)

    def look_back(self, above: Iterator[Line]) -> None:
        """A box with no groups is known only by a row in its middle."""
        rows = takewhile(bool, (_ROW.match(line.text) for line in above))
        for row in reversed(list(filter(None, islice(rows, caps.METRICS)))):
            self._note(row)

    def _note(self, row: re.Match[str]) -> None:
        name, value = row["name"].strip(), to_float(row["value"].strip())
        if len(row["indent"]) == 1:
            self._group = name if name.endswith("/") else ""
        if value is not None and len(self._values) < caps.METRICS:
            plain = self._group in ("", *_OWN_GROUPS)
            self._values[name if plain else f"{self._group[:-1]} {name}"] = value

    def finish(self) -> Iterator[Event]:
        values, self._values, self._group, self._open = self._values, {}, "", False
        counter = next((name for name in _STEPS if name in values), "")
        step, elapsed = values.pop(counter, -1), values.pop("time_elapsed", None)
        if not 0 <= step < _LARGEST_COUNT:
            return
        timed = elapsed is not None and 0 <= elapsed < _LARGEST_COUNT
        loss = values.pop("loss", None) if counter == "step" else None
        elapsed = elapsed if timed else None
        yield Trained(int(step), loss=loss, policy_loss=values.get("loss"), elapsed=elapsed)
        figures = {name: value for name, value in values.items() if name not in _COUNTERS}
        yield Measured(figures, own_step=int(step))
