"""Which of a line's figures tell the time, and in what unit."""

from collections.abc import Sequence
from typing import NamedTuple

from jobwatch import lazy_re as re
from jobwatch.parsers.formats.training.figures.fields import Field
from jobwatch.parsers.formats.training.figures.template import CLOCK
from jobwatch.parsers.formats.training.figures.vocabulary import words_of

_STEP_TIME = re.compile(
    r"dt|(?:train )?(?:step|iter|iteration|batch) (?:time|timing|avg|cost)(?: in)?"
    r"|(?:elapsed )?(?:time|ms|s|sec) (?:per )?(?:step|it|iter|iteration|batch)"
)
_EPOCH_TIME = ("time", "epoch time", "took", "duration")
_ELAPSED = re.compile(
    r"(?:train|training|total|elapsed|wall|total used) time|time elapsed|elapsed|time|t"
)
_STEPS_PER_SECOND = re.compile(r"(?i)(?:train )?(?:it|iters?|steps?)/s(?:ec)?")
_SECONDS_IN = {"ms": 1e-3, "s": 1, "sec": 1, "secs": 1, "seconds": 1, "m": 60, "min": 60, "h": 3600}


class Duration(NamedTuple):
    slot: int
    factor: float
    """What makes it seconds."""


class Timing(NamedTuple):
    elapsed: tuple[Duration, ...] = ()
    """To be added up."""
    each: Duration | None = None
    """Of a step; of an epoch, in a line without a step."""
    steps_per_second: int | None = None


def timing_of(fields: Sequence[Field], *, stepped: bool) -> Timing:
    named = [(words_of(each.name or each.unit), each) for each in fields]
    # Beside the time spent on data, a bare `time` is a step's, in seconds.
    metered = any(words in (["data"], ["data", "time"]) for words, _ in named)
    elapsed: tuple[Duration, ...] = ()
    each_one = per_second = None
    for words, each in named:
        if stepped and _STEPS_PER_SECOND.fullmatch(each.unit or each.name):
            per_second = each.value
            continue
        unit = each.unit.partition("/")[0] or next((w for w in words if w in _SECONDS_IN), "")
        factor = _SECONDS_IN.get(unit or ("s" if metered else ""))
        if factor is None:
            continue
        duration = Duration(each.value, factor)
        name = " ".join(words[:-1] if words[1:] and words[-1] in _SECONDS_IN else words)
        if not stepped:
            each_one = each_one or (duration if name in _EPOCH_TIME else None)
        elif _STEP_TIME.fullmatch(name) or (name in ("time", "ms") and (metered or unit == "ms")):
            each_one = each_one or duration
        elif each.name == CLOCK or (_ELAPSED.fullmatch(name) and not elapsed):
            elapsed += (duration,)
    return Timing(elapsed, each_one, per_second)
