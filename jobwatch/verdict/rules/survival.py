"""What undoes a crash. Chatter, GPU samples and the script's next command never do."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.endings import (
    AttemptBegan,
    Began,
    Finished,
    ProcessState,
    Requeued,
    Role,
    Scope,
)
from jobwatch.model.evidence.entries import Error, Remark, Stretch
from jobwatch.model.evidence.work_done import Task, WorkDone
from jobwatch.model.kinds import Kind
from jobwatch.model.source_state import SourceState
from jobwatch.model.stages import StageEnded
from jobwatch.verdict.crashes import MAIN_TASKS, Crash, ground_of, is_preparation
from jobwatch.verdict.rules import Example, Ground, Rule, rule
from jobwatch.verdict.rules.example_logs import BAD, OOM, WORKER_EXIT, banner, steps, traceback

SURVIVAL: list[Rule[Crash, Ground]] = []

_STEPS = 3
# A dying process flushes its 8 KiB of standard output after the traceback.
_STEPS_IN_A_BUFFER = 400
_SECONDS = 30
# Slurm gives a killed job 30 s, and many sites a minute or two.
_SECONDS_AFTER_A_KILL = 120
_SHARE_OF_A_BAR = 0.05
_EVALUATION = re.compile(r"(?i)eval|valid|test|predict")


def begins_an_attempt(remark: Remark, ended: bool) -> bool:
    """`Job started` may be a buffered line, so it counts only once the last job has `ended`."""
    said = remark.said
    return isinstance(said, AttemptBegan | Requeued) or (ended and said == Began(whole_job=True))


def only_requeued(crash: Crash) -> bool:
    """Whether one requeue follows the crash, and no sign of the attempt that it promises."""
    requeues = [each.place for each in crash.remarks() if isinstance(each.said, Requeued)]
    if not requeues or any(is_beyond_doubt(gain, crash) for gain in crash.gains):
        return False
    for entry in crash.later:
        if isinstance(entry, Error) and entry.role is Role.ERROR and entry.place > requeues[0]:
            if entry.cause.kind is not Kind.CANCELLED:
                return False
        elif isinstance(entry, Remark) and isinstance(entry.said, AttemptBegan | Began):
            return False
    return True


def _closings(crash: Crash) -> Iterator[tuple[Remark, Finished]]:
    return ((each, each.said) for each in crash.remarks() if isinstance(each.said, Finished))


@rule(
    SURVIVAL,
    "new-attempt",
    "A requeue, a restart or a rerun in the same file gets a verdict of its own.",
    Example(banner("DUE TO TIME LIMIT") + "Job started at 09:00\n", "unfinished"),
)
def _new_attempt(crash: Crash) -> Ground | None:
    ended = crash.process is ProcessState.KILLED
    for remark in crash.remarks():
        if begins_an_attempt(remark, ended):
            return Ground(remark.place, getattr(remark.said, "text", "the job began again"))
        ended |= isinstance(remark.said, Finished) and remark.said.scope is Scope.JOB
    return None


@rule(
    SURVIVAL,
    "part-of-a-requeue",
    "The exits and lost peers that a requeue brings about are no crash.",
    Example(banner("DUE TO JOB REQUEUE") + "srun: error: gpu12: task 0: Terminated", "unfinished"),
)
def _part_of_a_requeue(crash: Crash) -> Ground | None:
    stopped = (Kind.CANCELLED, Kind.PREEMPTED)
    if any(each.role >= Role.ERROR and each.cause.kind not in stopped for each in crash.fatal):
        return None
    for entry in reversed(crash.earlier):
        if isinstance(entry, Remark) and not isinstance(entry.said, Finished):
            return ground_of(entry) if isinstance(entry.said, Requeued) else None
        if isinstance(entry, Stretch) and crash.fatal[0].cause.kind not in stopped:
            break
    return None


@rule(
    SURVIVAL,
    "cleared-away",
    "Helpers that are stopped after the closing line did not fail.",
    Example("Training complete\n" + banner(what="STEP 88.1"), "succeeded"),
)
def _cleared_away(crash: Crash) -> Ground | None:
    if any((each.cause.kind, each.role) != (Kind.CANCELLED, Role.EXIT) for each in crash.fatal):
        return None
    for entry in reversed(crash.earlier):
        if not (isinstance(entry, Remark) and isinstance(entry.said, Finished)):
            break
        if entry.said.scope in (Scope.WORK, Scope.JOB):
            return ground_of(entry)
    return None


@rule(
    SURVIVAL,
    "runner-saw-it-pass",
    "A step that its CI runner passed has survived whatever it printed.",
    Example("##[group]Run make\n" + traceback(BAD) + "Post job cleanup.\n", "unfinished"),
)
def _runner_saw_it_pass(crash: Crash) -> Ground | None:
    passed = (each for each in crash.remarks() if isinstance(each.said, StageEnded))
    return None if crash.process is ProcessState.KILLED else next(map(ground_of, passed), None)


def was_shrugged_off(error: Error) -> bool:
    """Whether its writer said that it retries, or caught it and went on to say other things."""
    after = error.followed_by
    if after is None or error.process > ProcessState.ESCAPED:
        return False
    caught = error.process is ProcessState.CAUGHT
    return after.retrying or (caught and after.at_work)


@rule(
    SURVIVAL,
    "writer-went-on",
    "Its writer said that it retries; or it caught the error, and went on to other things.",
    Example(traceback(BAD) + "Retrying in 5s\n", "unfinished"),
)
def _writer_went_on(crash: Crash) -> Ground | None:
    last = crash.fatal[-1]
    if crash.process > ProcessState.ESCAPED or not was_shrugged_off(last):
        return None
    if crash.process > last.process:
        return None
    ended = any(said.scope is Scope.JOB and said.echoed for _, said in _closings(crash))
    if ended and not crash.gains and any(each.task in MAIN_TASKS for each in crash.before.values()):
        return None  # what it went on to was its own end
    return Ground(last.place, "its writer went on")


@rule(
    SURVIVAL,
    "caught",
    "An error that was caught and printed is undone by any work, or by its end.",
    Example(steps(1, 5) + traceback(BAD, caught=True) + steps(6, 6), "unfinished"),
)
def _caught(crash: Crash) -> Ground | None:
    if crash.process > ProcessState.CAUGHT:
        return None
    for gain in crash.gains:
        if gain.reports or gain.drawn or gain.task is Task.FETCHING:
            return ground_of(gain)
    for remark, said in _closings(crash):
        if not said.echoed or said.scope in (Scope.PART, Scope.WORK):
            return ground_of(remark)
    return None


@rule(
    SURVIVAL,
    "setup-mended",
    "A failed install or download is undone by one that then succeeds.",
    Example("ERROR: No matching distribution found for a\nSuccessfully installed b-1", "succeeded"),
)
def _setup_mended(crash: Crash) -> Ground | None:
    if not crash.in_setup or crash.process is ProcessState.KILLED:
        return None
    fetching = not any(error.never_started for error in crash.fatal)
    for remark, said in _closings(crash):
        if not said.echoed and (
            said.scope is Scope.WORK or (fetching and said.scope is Scope.SETUP)
        ):
            return ground_of(remark)
    return None


def is_beyond_doubt(gain: WorkDone, crash: Crash) -> bool:
    """Whether this much work cannot be the last words of the attempt that crashed."""
    seconds = _SECONDS_AFTER_A_KILL if crash.process is ProcessState.KILLED else _SECONDS
    return bool(gain.restarts) or gain.seconds >= seconds or gain.reports >= _STEPS_IN_A_BUFFER


def _is_newer(gain: WorkDone, crash: Crash) -> bool:
    """Whether this work was done after the crash, and not only written after it."""
    process = crash.process
    closed = any(said.scope is Scope.WORK for _, said in _closings(crash))
    at_total = gain.position[1] == gain.total
    if process in (ProcessState.ESCAPED, ProcessState.DEAD) and (closed or at_total):
        return bool(gain.reports or gain.drawn)
    if gain.reports + gain.drawn < _STEPS:
        return False
    if is_beyond_doubt(gain, crash) or crash.in_setup:
        return True
    if process is ProcessState.ESCAPED:
        return bool(gain.total) and gain.drawn >= (gain.total or 0) * _SHARE_OF_A_BAR
    if process is ProcessState.DEAD and gain.reports:  # a process is flushed before it is dead
        return True
    begun = (each for each in crash.remarks() if isinstance(each.said, Began))
    return process > ProcessState.DYING and any(each.place < gain.place for each in begun)


@rule(
    SURVIVAL,
    "same-work-goes-on",
    "The work that the error interrupted moves on, or begins again.",
    Example(steps(1, 9) + traceback(OOM) + steps(1, 5), "unfinished"),
)
def _same_work_goes_on(crash: Crash) -> Ground | None:
    labels = {work.label for work in crash.before.values() if work.label}
    main = [work for work in crash.before.values() if work.task in MAIN_TASKS]
    for gain in crash.gains:
        same = gain.number in crash.before or gain.label in labels
        if main and gain.task is Task.BAR:  # an evaluation's bar comes back without the training
            same = same and any(gain.total == work.total for work in main)
        elif is_preparation(gain):
            same = same and not gain.restarts and gain.number in crash.before
        if same and _is_newer(gain, crash) and (gain.restarts or not crash.lost_a_rank):
            return ground_of(gain)
    return None


@rule(
    SURVIVAL,
    "main-work-begins",
    "An error before the main work began is undone when that work begins.",
    Example("ERROR: No matching distribution found for apex\n" + steps(1, 5), "unfinished"),
)
def _main_work_begins(crash: Crash) -> Ground | None:
    begun = [work for work in crash.before.values() if not is_preparation(work)]
    if crash.process is ProcessState.KILLED:  # whatever follows is another job's
        begun = []
    tasks = {work.task for work in begun}
    interrupted = any(work.position[1] != work.total for work in begun)
    for gain in crash.gains:
        if gain.task in MAIN_TASKS:
            is_main = tasks <= {Task.BAR}
        else:
            lesser = is_preparation(gain) or _EVALUATION.search(gain.label)
            is_main = tasks <= {Task.BAR} and not interrupted and not lesser
        if is_main and gain.number not in crash.before and _is_newer(gain, crash):
            return ground_of(gain)
    return None


@rule(
    SURVIVAL,
    "launcher-lives",
    "torchrun has reaped its workers but has not given up, so it may be starting them again.",
    Example(steps(1, 9) + WORKER_EXIT, "unfinished", source=SourceState(alive=True)),
)
def _launcher_lives(crash: Crash) -> Ground | None:
    return Ground(None, "the process still runs") if crash.alive and crash.may_restart else None


@rule(
    SURVIVAL,
    "process-lives",
    "The error may have been caught, and the process lives on or exited with status 0.",
    Example(traceback(BAD, caught=True), "unfinished", source=SourceState(alive=True)),
)
def _process_lives(crash: Crash) -> Ground | None:
    worked = any(
        gain.reports or (gain.number in crash.before and not is_preparation(gain))
        for gain in crash.gains
    )
    doubtful = crash.process is ProcessState.CAUGHT or (
        crash.process is ProcessState.ESCAPED and worked and not crash.lost_a_rank
    )
    if doubtful and crash.alive:
        return Ground(None, "the process still runs")
    return Ground(None, "the job ended well") if doubtful and crash.exited_well else None
