"""The rules that give a job its outcome."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from jobwatch.model.endings import Cause, Scope
from jobwatch.model.kinds import Kind
from jobwatch.model.scheduler import Phase, SchedulerState
from jobwatch.model.source_state import SourceState
from jobwatch.verdict import kinds
from jobwatch.verdict.case import Case
from jobwatch.verdict.completion import Closing
from jobwatch.verdict.crashes import ground_of
from jobwatch.verdict.rules import Example, Ground, Rule, rule
from jobwatch.verdict.rules.example_logs import ECHO, OOM, banner, steps, traceback
from jobwatch.verdict.witnesses import exited_well

Outcome = Literal["succeeded", "failed", "cancelled", "unfinished"]


class Answer(NamedTuple):
    outcome: Outcome
    grounds: tuple[Ground, ...] = ()
    cause: Cause | None = None


OUTCOMES: list[Rule[Case, Answer]] = []

_PENDING = SchedulerState("Slurm", "88", "PENDING", Phase.QUEUED)
_INSTALLED = "Successfully installed fitter-8.0\n"


@rule(
    OUTCOMES,
    "queued",
    "The job waits to start, so whatever the log holds is an earlier attempt's.",
    Example(banner("DUE TO PREEMPTION"), "unfinished", source=SourceState(scheduler=_PENDING)),
)
def _queued(case: Case) -> Answer | None:
    scheduler = case.source.scheduler
    if scheduler and scheduler.phase is Phase.QUEUED:
        return Answer("unfinished", (Ground(None, f"{scheduler.scheduler}: {scheduler.state}"),))
    return None


@rule(
    OUTCOMES,
    "crashed",
    "An error, a kill line, an exit status or a loss that stays NaN ended the job, and the work "
    "did not go on. Neither a closing line nor exit status 0 hides that.",
    Example(steps(1, 100) + traceback(OOM) + ECHO, "failed", OOM),
)
def _crashed(case: Case) -> Answer | None:
    if case.cause is None:
        return None
    cause, finding = case.cause
    stopped = cause.kind in (Kind.CANCELLED, Kind.PREEMPTED)
    return Answer("cancelled" if stopped else "failed", finding.grounds, cause)


@rule(
    OUTCOMES,
    "exited-well",
    "Exit status 0, or the scheduler's word, is proof of success.",
    Example(steps(1, 40), "succeeded", source=SourceState(ended=True, exit_status=0)),
)
def _exited_well(case: Case) -> Answer | None:
    reported = [each.ground for each in _proofs(case) if each.scope is Scope.JOB]
    grounds = tuple(filter(None, [exited_well(case.source), *reported[-1:]]))
    return Answer("succeeded", grounds) if grounds else None


def _proofs(case: Case) -> list[Closing]:
    return [each for each in case.completion.closings if not each.echoed]


@rule(
    OUTCOMES,
    "requeued",
    "The scheduler ended this attempt, and will start another.",
    Example(banner("DUE TO JOB REQUEUE") + ECHO, "unfinished"),
)
def _requeued(case: Case) -> Answer | None:
    return Answer("unfinished", (case.requeue,)) if case.requeue else None


@rule(
    OUTCOMES,
    "still-alive",
    "The process still runs, so a finished step need not be its last.",
    Example(_INSTALLED, "unfinished", source=SourceState(alive=True)),
)
def _still_alive(case: Case) -> Answer | None:
    closed = any(each.scope is Scope.JOB for each in case.completion.closings)
    return Answer("unfinished") if case.alive and not closed else None


@rule(
    OUTCOMES,
    "stopped-short",
    "The main work is far from its total and nothing says why, so a closing line shows only that "
    "something ended.",
    Example(steps(1, 40) + ECHO, "unfinished"),
)
def _stopped_short(case: Case) -> Answer | None:
    completion = case.completion
    said = completion.closings[-1].ground if completion.closings else completion.results
    if said and completion.shortfall:
        return Answer("unfinished", (completion.shortfall, said))
    return None


@rule(
    OUTCOMES,
    "more-rounds",
    "What finished is one of a counted number of folds, seeds or trials, and not the last.",
    Example("Fold 1/5\n" + steps(1, 100), "unfinished"),
)
def _more_rounds(case: Case) -> Answer | None:
    completion = case.completion
    over = completion.closings or completion.last_step or completion.results
    left = completion.round_left if over else None
    return Answer("unfinished", (left,)) if left else None


@rule(
    OUTCOMES,
    "work-complete",
    "Training reached its last step, or the results are printed, and nothing began after that.",
    Example(steps(1, 100), "succeeded"),
)
def _work_complete(case: Case) -> Answer | None:
    completion = case.completion
    grounds = tuple(filter(None, (completion.last_step, completion.results)))
    return Answer("succeeded", grounds) if grounds and not completion.fatal_last_word else None


@rule(
    OUTCOMES,
    "tool-finished",
    "A tool printed the line that it prints only when all went well, and nothing began after it.",
    Example(_INSTALLED, "succeeded"),
)
def _tool_finished(case: Case) -> Answer | None:
    proofs = [each for each in _proofs(case) if each.scope is not Scope.TRACKER]
    if proofs and proofs[-1].scope is Scope.SETUP and case.completion.fatal_last_word:
        return None
    return Answer("succeeded", (proofs[-1].ground,)) if proofs else None


@rule(
    OUTCOMES,
    "never-ran",
    "The shell could not start a command, no work was done, and the closing line came next.",
    Example("fit.sh: line 4: ./fit: Permission denied\n" + ECHO, "failed", "Permission denied"),
)
def _never_ran(case: Case) -> Answer | None:
    completion = case.completion
    error, closings = completion.last_error, completion.closings
    if not (error and error.never_started and closings) or completion.works:
        return None
    if any(each.ground.place and each.ground.place < error.place for each in closings):
        return None
    cause = replace(error.cause, advice=error.cause.advice or kinds.advice(error.cause.kind))
    return Answer("failed", (ground_of(error), closings[-1].ground), cause)


@rule(
    OUTCOMES,
    "stopped-quietly",
    "The last word is a bare `Terminated`, `^C` or a server's shutdown, with no error before it.",
    Example(steps(1, 40) + "Terminated\n", "cancelled", "Terminated"),
)
def _stopped_quietly(case: Case) -> Answer | None:
    """A helper that is cleared away says the same, so any sign of a good end outranks it."""
    error = case.completion.last_error
    if not error or error.cause.kind is not Kind.CANCELLED or case.completion.closings:
        return None
    if case.completion.last_step or case.completion.results or case.completion.logged_more:
        return None
    return Answer("cancelled", (ground_of(error),), error.cause)


@rule(
    OUTCOMES,
    "fatal-last-word",
    "The last word before the script's closing line is an error, or sounds like one.",
    Example("ERROR: cannot mount /data\n" + ECHO, "unfinished"),
)
def _fatal_last_word(case: Case) -> Answer | None:
    closings, word = case.completion.closings, case.completion.fatal_last_word
    echoes = [each for each in closings if each.scope is not Scope.TRACKER]
    if echoes and all(each.bad_news for each in echoes):
        word = word or echoes[0].bad_news
    if not closings or word is None:
        return None
    closed_at = [each.ground.place for each in closings if each.scope is Scope.WORK]
    said_before = any(place and word.place and place.line < word.place.line for place in closed_at)
    return None if said_before else Answer("unfinished", (word, closings[-1].ground))


@rule(
    OUTCOMES,
    "script-finished",
    "The script printed its closing line, and the work agrees. One rank's does not count, nor "
    "does a tracker's footer.",
    Example(steps(90, 99) + ECHO, "succeeded"),
)
def _script_finished(case: Case) -> Answer | None:
    echoes = (each for each in case.completion.closings if each.echoed)
    closings = [each for each in echoes if each.scope is not Scope.TRACKER]
    return Answer("succeeded", (closings[-1].ground,)) if closings else None
