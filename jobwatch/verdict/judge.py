"""The verdict on a View: the one entrance to the rules."""

from msgspec import Struct

from jobwatch.model.endings import Cause, Requeued, Scope
from jobwatch.model.evidence.entries import Error, Remark
from jobwatch.model.evidence.work_done import Task
from jobwatch.model.kinds import Kind
from jobwatch.model.source_state import SourceState
from jobwatch.model.view import View
from jobwatch.verdict.case import Case
from jobwatch.verdict.rules import Finding, first_that_holds
from jobwatch.verdict.rules.outcome import OUTCOMES, Answer, Outcome

NO_EVIDENCE = Finding("no-evidence", "Nothing shows that the job has ended.", ())


class Verdict(Struct, frozen=True):
    outcome: Outcome = "unfinished"
    cause: Cause | None = None
    because: Finding = NO_EVIDENCE
    because_of_cause: Finding | None = None
    because_of_suspects: Finding | None = None
    survived: tuple[tuple[Cause, Finding], ...] = ()
    """Errors that the job got past, and what shows that."""
    setbacks: tuple[Cause, ...] = ()
    """What ended the earlier attempts."""
    finished: Scope | None = None
    """The most that the text alone shows to have ended well."""
    closed: bool = False
    """The script has printed its last line, well or not."""
    requeued: bool = False
    may_restart: bool = False
    serving: bool = False
    errors: tuple[Error, ...] = ()
    """Those that the job did not survive."""
    began: int = 0
    """The offset at which the attempt before this one had said its last."""
    recovered: int = 0
    """The same for the last crash that the job survived."""


def judge(view: View) -> Verdict:
    source = SourceState() if view.rewound else view.source
    case = Case(view.job, source, source.known_alive or view.rewound)
    answer, because = _outcome(case)
    causes = [each.cause for each in case.survived]
    setbacks = [
        cause for cause, each in zip(causes, case.survived, strict=True) if each.ended_an_attempt
    ]
    survived = [(cause, each.finding) for cause, each in zip(causes, case.survived, strict=True)]
    if case.cause and not answer.cause:  # it waits to start again
        setbacks.append(case.cause[0])
        survived.append((case.cause[0], because))
    for entry in view.job.evidence.entries:
        if isinstance(entry, Remark) and isinstance(entry.said, Requeued):
            setbacks.append(cause := Cause(Kind.PREEMPTED, entry.said.text, entry.place))
            survived.append((cause, because._replace(grounds=())))
    work, closings = case.completion.main_work, case.completion.closings
    return Verdict(
        answer.outcome,
        answer.cause,
        because,
        because_of_cause=case.cause[1] if case.cause and answer.cause else None,
        survived=tuple(each for each in survived if each[0].place and each[0] != answer.cause),
        setbacks=tuple(
            sorted(setbacks, key=lambda each: each.place.offset if each.place else view.read)
        ),
        finished=_finished(case, answer),
        closed=any(each.scope in (Scope.JOB, Scope.TRACKER) for each in closings),
        requeued=case.requeue is not None,
        may_restart=bool(case.standing) and case.standing[-1].may_restart,
        serving=work is not None and work.task is Task.SERVING,
        errors=tuple(error for crash in case.standing for error in crash.errors),
        began=_began(case),
        recovered=max((each.crash.fatal[-1].place.offset + 1 for each in case.survived), default=0),
    )


def _began(case: Case) -> int:
    entries = case.job.evidence.entries
    earlier = entries[: len(entries) - len(case.attempt)]
    return max(
        (each.place.offset + 1 for each in earlier if isinstance(each, Error | Remark)), default=0
    )


def _outcome(case: Case) -> tuple[Answer, Finding]:
    found = first_that_holds(OUTCOMES, case)
    if found is None:
        return Answer("unfinished"), NO_EVIDENCE
    chosen, answer = found
    return answer, Finding(chosen.name, chosen.sentence, answer.grounds)


def _finished(case: Case, answer: Answer) -> Scope | None:
    if case.alive:
        answer, _ = _outcome(Case(case.job, SourceState(), alive=False))
    if answer.outcome != "succeeded":
        return None
    scopes = {each.scope for each in case.completion.closings}
    if Scope.JOB in scopes:
        return Scope.JOB
    lesser = scopes and scopes <= {Scope.SETUP, Scope.PART, Scope.WINDING_UP}
    worked = case.completion.last_step or case.completion.results
    return Scope.SETUP if lesser and not worked else Scope.WORK
