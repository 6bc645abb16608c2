"""Which of a crash's errors is its cause: the first, in its most useful words."""

from functools import reduce
from operator import or_

from msgspec import Struct
from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.endings import Cause, ProcessState, Role
from jobwatch.model.evidence.entries import Error
from jobwatch.model.kinds import Kind
from jobwatch.verdict import kinds
from jobwatch.verdict.crashes import ground_of, is_setup
from jobwatch.verdict.rules import Example, Finding, Rule, first_that_holds, rule
from jobwatch.verdict.rules.example_logs import BAD, EXIT, OOM, banner, steps, traceback
from jobwatch.verdict.rules.survival import was_shrugged_off

# An error of these kinds is an everyday event, and says little about another one.
_EVERYDAY = (Kind.EXCEPTION, Kind.IMPORT_ERROR, Kind.DOWNLOAD_FAILED, Kind.EXIT_CODE)
_SOMETHING_MISSING = re.compile(r"NotFound|No such file|No module|ImportError|not found|not exist")
_TIMEOUT = re.compile(r"(?i)time(?:d )?out")
_LOST_PEER = "RuntimeError: Connection closed by peer [10.1.1.8]:7000"


class Wreck(Struct, frozen=True):
    """The errors that a job did not survive, in the log's order."""

    errors: tuple[Error, ...]
    interrupted_work: bool = False
    nan: Cause | None = None
    """The start of a run of NaN that lasted up to the end."""
    outlived: Error | None = None
    """An earlier uncaught error, which the work only seemed to survive."""

    def with_role(self, *roles: Role) -> list[Error]:
        return [each for each in self.errors if each.role in roles and not was_shrugged_off(each)]

    def before(self, error: Error) -> list[Error]:
        told = self.with_role(Role.EXIT, Role.SYMPTOM, Role.ERROR)
        return [each for each in told if self.errors.index(each) < self.errors.index(error)]


CAUSES: list[Rule[Wreck, Error]] = []


def _had_crashed(wreck: Wreck, ruling: Error) -> bool:
    """Whether the job was already going down, of itself, when the scheduler ended it."""
    earlier = wreck.before(ruling)
    if not earlier or earlier[0].cause.kind is Kind.CANCELLED:
        return False
    exited = any(
        each.process >= ProcessState.DEAD and each.role is Role.EXIT and not is_setup(each)
        for each in earlier
    )
    for error in earlier:
        if error.role is Role.SYMPTOM and (exited or ruling.cause.kind is Kind.CANCELLED):
            return True
        if error.role is Role.ERROR and not is_setup(error):
            grave = wreck.interrupted_work or error.cause.kind not in _EVERYDAY
            uncaught = error.process > ProcessState.CAUGHT
            if exited or (uncaught and (grave or ruling.cause.kind is Kind.CANCELLED)):
                return True
    return exited and ruling.cause.kind is Kind.CANCELLED


@rule(
    CAUSES,
    "scheduler-knows",
    "An OOM kill or a node failure explains the errors around it. So does a time limit or "
    "preemption, unless the job had crashed before it struck.",
    Example("Killed\nslurmstepd: error: Detected 1 oom_kill event in 88", "failed", "oom_kill"),
)
def _scheduler_knows(wreck: Wreck) -> Error | None:
    for ruling in wreck.with_role(Role.RULING):
        told_late = ruling.cause.kind in (Kind.HOST_OOM, Kind.NODE_FAILURE)
        if ruling.cause.kind is not Kind.CANCELLED and (
            told_late or not _had_crashed(wreck, ruling)
        ):
            return ruling
    return None


@rule(
    CAUSES,
    "nan-came-first",
    "A loss that turned NaN and stayed so is the cause of what followed.",
    Example(steps(6, 6, loss="nan") + traceback(BAD), "failed", "loss=nan"),
)
def _nan_came_first(wreck: Wreck) -> Error | None:
    nan = wreck.nan
    if nan is None or nan.place is None:
        return None
    places = (each.cause.place for each in wreck.with_role(Role.ERROR) if not is_setup(each))
    if any(place and place.offset < nan.place.offset for place in places):
        return None
    return Error(nan, Role.ERROR, ProcessState.CAUGHT)


@rule(
    CAUSES,
    "stopped-from-outside",
    "What follows a cancel or a signal is teardown. A cancel after a crash only clears it away.",
    Example(banner() + traceback("AttributeError: _str"), "cancelled", "CANCELLED"),
)
def _stopped_from_outside(wreck: Wreck) -> Error | None:
    stops = [each for each in wreck.errors if each.cause.kind is Kind.CANCELLED]
    stops = [each for each in stops if each.role is not Role.HINT]
    if any(each.worker and each.cause.kind is not Kind.CANCELLED for each in wreck.errors):
        stops = [each for each in stops if not each.worker]  # their launcher stopped them
    if not stops or _had_crashed(wreck, stops[0]):
        return None
    in_the_log = [each for each in stops if each.cause.place] or stops
    return max(in_the_log, key=lambda each: each.role)


def _is_teardown(wreck: Wreck, error: Error) -> bool:
    """What a rank raises after it has lost its peers is an effect of that."""
    everyday = error.cause.kind in _EVERYDAY
    for symptom in wreck.before(error):
        if symptom.role is Role.SYMPTOM:
            timed_out = bool(_TIMEOUT.search(symptom.cause.text))
            if not error.ranks & ~symptom.ranks and timed_out and (everyday or error.ranks):
                return True
            if error.ranks and not error.ranks & ~symptom.ranks and everyday:
                return True
    return False


def _own_errors(wreck: Wreck) -> list[Error]:
    return [each for each in wreck.with_role(Role.ERROR) if not _is_teardown(wreck, each)]


@rule(
    CAUSES,
    "rerun-failed-too",
    "A script without ranks cannot die twice, so its second uncaught error is a later run's, "
    "unless that one misses something.",
    Example(traceback(OOM) + "Reading the rows\n" + traceback(BAD), "failed", BAD),
)
def _rerun_failed_too(wreck: Wreck) -> Error | None:
    errors = _own_errors(wreck)
    if len(errors) < 2 or wreck.with_role(Role.EXIT, Role.SYMPTOM):
        return None
    first, last = errors[0], max(errors, key=lambda each: each.place.offset)
    alone = not any(each.ranks for each in errors)
    again = first.program and first.program == last.program and first.followed_by
    return last if alone and again and not _SOMETHING_MISSING.search(last.cause.text) else None


@rule(
    CAUSES,
    "lesser-error-first",
    "A failed setup step, or an everyday error that was caught, is not the cause of an uncaught "
    "error after it, unless that one misses something.",
    Example(traceback("ImportError: no apex", caught=True) + traceback(BAD), "failed", BAD),
)
def _lesser_error_first(wreck: Wreck) -> Error | None:
    errors = _own_errors(wreck)
    for error in errors[1:]:
        first = errors[0]
        if is_setup(first):
            misses = _SOMETHING_MISSING.search(error.cause.text)
            yields = not (is_setup(error) or misses or error.cause.kind is Kind.INSTALL_FAILED)
        else:
            lesser = first.process is ProcessState.CAUGHT and first.cause.kind in _EVERYDAY
            yields = lesser and error.process > ProcessState.CAUGHT
        if yields:
            return error
    return None


@rule(
    CAUSES,
    "first-error",
    "The cause is the first error of the crash. One rank's own error outranks the others' lost "
    "peers and timeouts, whichever came first.",
    Example(traceback(_LOST_PEER, prefix="0: ") + traceback(OOM, prefix="1: "), "failed", OOM),
)
def _first_error(wreck: Wreck) -> Error | None:
    errors = _own_errors(wreck)
    if errors and is_setup(errors[0]) and wreck.with_role(Role.SYMPTOM):
        errors = [each for each in errors if not is_setup(each)]
    return next(iter(errors), None)


@rule(
    CAUSES,
    "died-earlier",
    "Where only exits and lost peers follow, a rank's uncaught error is the cause, though the "
    "others went on for a moment.",
    Example(steps(1, 2) + traceback(BAD) + steps(98, 100) + EXIT, "failed", BAD),
)
def _died_earlier(wreck: Wreck) -> Error | None:
    bare = wreck.with_role(Role.EXIT) and _is_bare(wreck)
    return wreck.outlived if bare or wreck.with_role(Role.SYMPTOM) else None


def _is_bare(wreck: Wreck) -> bool:
    """Whether the exits say nothing of their reason."""
    kinds_told = {each.cause.kind for each in wreck.with_role(Role.EXIT)}
    return not kinds_told & {Kind.HOST_OOM, Kind.SEGFAULT}


@rule(
    CAUSES,
    "last-words",
    "An error that was only logged explains an exit that follows it.",
    Example("ERROR:fit:no such split\n" + EXIT, "failed", "no such split"),
)
def _last_words(wreck: Wreck) -> Error | None:
    told = wreck.with_role(Role.EXIT, Role.SYMPTOM)
    if not told or not _is_bare(wreck):
        return None
    first, in_a_build = told[0], told[0].cause.kind is Kind.INSTALL_FAILED
    hints = []
    for at, each in enumerate(wreck.errors):
        if each.role is not Role.HINT and not was_shrugged_off(each):
            continue
        if each.cause.kind is Kind.CANCELLED:  # what a program says as it goes down
            continue
        if in_a_build:  # an installer says that the build failed, and then quotes it
            fits = each.cause.kind is Kind.INSTALL_FAILED
        else:
            went_on = each.followed_by and each.followed_by.at_work
            above = at < wreck.errors.index(first) or each.place == first.place
            fits = above and bool(each.cause.frame or each.cause.advice or not went_on)
            fits = fits and (bool(each.cause.frame) or not wreck.with_role(Role.SYMPTOM))
        if fits:
            hints.append(each)
    telling = [each for each in hints if each.cause.kind is not Kind.EXIT_CODE or each.cause.advice]
    return telling[0] if telling else hints[-1] if hints else None


@rule(
    CAUSES,
    "only-symptoms",
    "With no rank's own error in the log, the first lost peer or timeout is the cause.",
    Example(EXIT + traceback(_LOST_PEER), "failed", "closed by peer"),
)
def _only_symptoms(wreck: Wreck) -> Error | None:
    return next(iter(wreck.with_role(Role.SYMPTOM)), None)


@rule(
    CAUSES,
    "only-an-exit",
    "With nothing better, the cause is the exit that says most.",
    Example(EXIT, "failed", "exit code 1"),
)
def _only_an_exit(wreck: Wreck) -> Error | None:
    told = [each for each in wreck.errors if each.role is not Role.HINT]
    says_little = (Kind.EXIT_CODE, Kind.CANCELLED)
    return min(
        told,
        key=lambda each: (
            each.role is not Role.EXIT,
            each.cause.kind in says_little,
            not each.worker or each.cause.kind is Kind.CANCELLED,
        ),
        default=None,
    )


def cause_of(wreck: Wreck) -> tuple[Cause, Finding] | None:
    found = first_that_holds(CAUSES, wreck)
    if found is None:
        return None
    chosen, error = found
    cause = _corroborated(error, wreck)
    return cause, Finding(chosen.name, chosen.sentence, (ground_of(error),))


def _corroborated(error: Error, wreck: Wreck) -> Cause:
    """With the other ranks that said the same, and the rank and node that a launcher names."""
    cause = error.cause
    alike = [each for each in wreck.errors if each.role is error.role and _alike(each.cause, cause)]
    ranks = reduce(or_, (each.ranks for each in alike), error.ranks)
    # A launcher lists the workers that it stopped as well as those that failed.
    named = [each for each in wreck.errors if each.process is ProcessState.DEAD and each.ranks]
    failed = [each for each in named if each.worker and each.cause.kind is not Kind.CANCELLED]
    failed_ranks = reduce(or_, (each.ranks for each in failed), 0)
    rank = cause.rank
    if rank is None and error.role is not Role.RULING:
        same = next(
            (each.cause.rank for each in alike if each.role is Role.ERROR and each.ranks), None
        )
        alone = failed_ranks.bit_count() == 1
        rank = same if same is not None else failed[0].cause.rank if alone else None
    nodes = (each.cause.node for each in named if rank is not None and each.cause.rank == rank)
    return replace(
        cause,
        rank=rank,
        node=cause.node or next(filter(None, nodes), None),
        advice=cause.advice or kinds.advice(cause.kind),
        other_ranks=max(ranks.bit_count() - 1, 0),
    )


def _alike(one: Cause, other: Cause) -> bool:
    if one.kind is not other.kind:
        return False
    same_class = one.text.partition(":")[0] == other.text.partition(":")[0]
    return one.kind is not Kind.EXCEPTION or same_class
