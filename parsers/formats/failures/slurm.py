"""Slurm's messages in a job's output, and the report that many sites append to it."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.endings import Finished, ProcessState, Requeued, Role, Scope
from jobwatch.model.kinds import Kind
from jobwatch.model.section import Event
from jobwatch.parsers.format import Example
from jobwatch.parsers.formats.failures.signatures import (
    FIND_THE_CRASH,
    LOOK_ABOVE,
    MORE_MEMORY,
    MORE_TIME,
    PROBABLY_MEMORY,
    RESUBMIT,
    STOPPED,
    Signature,
    SignatureFormat,
)
from jobwatch.parsers.glue import unglued
from jobwatch.parsers.line import Line

# What stands before the stars differs between versions, so only the body is matched.
_JOB = r"\*\*\* JOB \S+ ON \S+ CANCELLED AT \S+ "
_STEP = r"\*\*\* STEP \S+ ON \S+ CANCELLED AT \S+ "
_EITHER = r"\*\*\* (?:JOB|STEP) \S+ (?:ON \S+ )?CANCELLED AT \S+ "
_TASK = r"srun: error: (?P<node>[\w.-]+): (?:task (?P<rank>\d{1,6})|tasks [\d,-]+): "
_STATE = r"^ *(?:Job ?)?State *[:=] *"
_SACCT_ROW = r"^ *\d[\d_]{0,20} +(?:\S+ +){1,5}"
_BANNER = "slurmstepd: error: *** {} ON gpu12 CANCELLED AT 2026-02-03T08:15:00 {}***"
_COMPLETED = re.compile(rf"{_STATE}COMPLETED\b")
_ENDS_JOB = (Role.RULING, ProcessState.KILLED)


def _banner(what: str, reason: str = "") -> str:
    return _BANNER.format(what, f"{reason} ".lstrip())


class Slurm(SignatureFormat):
    name = "slurm"
    reads = (
        "time limits, cancels, preemption, requeues, OOM kills, srun's task exits, seff's report"
    )
    checked_against = "real output"
    signatures = (
        Signature(Kind.TIME_LIMIT, "CANCELLED AT", _JOB + "DUE TO TIME LIMIT", _banner("JOB 88", "DUE TO TIME LIMIT"), MORE_TIME, *_ENDS_JOB),
        Signature(Kind.TIME_LIMIT, "CANCELLED AT", _EITHER + "DUE TO TIME LIMIT", _banner("STEP 88.0", "DUE TO TIME LIMIT"), MORE_TIME, Role.RULING),
        Signature(Kind.PREEMPTED, "CANCELLED AT", _EITHER + "DUE TO PREEMPTION", _banner("JOB 88", "DUE TO PREEMPTION"), RESUBMIT, *_ENDS_JOB),
        Signature(Kind.NODE_FAILURE, "CANCELLED AT", _EITHER + "DUE TO NODE FAILURE", _banner("JOB 88", "DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS"), RESUBMIT, *_ENDS_JOB),
        Signature(Kind.EXIT_CODE, "CANCELLED AT", _EITHER + "DUE TO TASK FAILURE", _banner("STEP 88.0", "DUE TO TASK FAILURE"), LOOK_ABOVE, Role.EXIT),
        Signature(Kind.CANCELLED, "CANCELLED AT", _STEP, _banner("STEP 88.0"), STOPPED, Role.EXIT),
        Signature(Kind.CANCELLED, "CANCELLED AT", _EITHER, "error: *** JOB 88 ON gpu12 CANCELLED AT 2026-02-03T08:15:00 DUE to SIGNAL Terminated ***", "Someone ran scancel; `sacct` names who.", *_ENDS_JOB),
        Signature(Kind.EXIT_CODE, "FAILED (non-zero", r"\*\*\* STEP \S+ ON \S+ FAILED", "slurmstepd: error: *** STEP 88.0 ON gpu12 FAILED (non-zero exit code or other failure mode) ***", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.NODE_FAILURE, "UNCORRECTABLE MEMORY ERROR", r"\*\*\* (?:JOB|STEP) \S+ ON (?P<node>\S+) UNCORR", "slurmstepd: error: *** JOB 88 ON gpu12 UNCORRECTABLE MEMORY ERROR AT 2026-02-03T08:15:00 ***", RESUBMIT, *_ENDS_JOB),
        Signature(Kind.NODE_FAILURE, "Node failure on", r"srun: error: Node failure on (?P<node>\S+)", "srun: error: Node failure on gpu12", RESUBMIT, Role.RULING),
        Signature(Kind.HOST_OOM, "oom-kill event", r"Detected \d+ oom-kill event", "slurmstepd: error: Detected 3 oom-kill event(s) in StepId=88.batch. Some of your processes may have been killed by the cgroup out-of-memory handler.", MORE_MEMORY, Role.RULING),
        Signature(Kind.HOST_OOM, "oom_kill event", r"Detected \d+ oom_kill event", "slurmstepd: error: Detected 3 oom_kill events in StepId=88.0. Some of the step tasks have been OOM Killed.", MORE_MEMORY, Role.RULING),
        Signature(Kind.HOST_OOM, "memory limit", r"error: (?:Exceeded (?:job|step) memory limit$|(?:Job|Step\S*) \S* ?exceeded (?:virtual )?memory limit)", "slurmstepd: error: Job 88 exceeded memory limit (9100 > 8192), being killed", MORE_MEMORY, Role.RULING),
        Signature(Kind.HOST_OOM, "srun: error", _TASK + "Out Of Memory", "srun: error: gpu12: task 5: Out Of Memory", MORE_MEMORY, Role.RULING),
        Signature(Kind.SEGFAULT, "srun: error", _TASK + "(?:Segmentation fault|Bus error|Illegal instruction)", "srun: error: gpu12: task 5: Segmentation fault (core dumped)", FIND_THE_CRASH),
        Signature(Kind.HOST_OOM, "srun: error", _TASK + "Killed", "srun: error: gpu12: task 5: Killed", PROBABLY_MEMORY, Role.EXIT),
        Signature(Kind.CANCELLED, "srun: error", _TASK + "(?:Terminated|Interrupt)", "srun: error: gpu12: tasks 0-3: Terminated", STOPPED, Role.EXIT),
        Signature(Kind.EXIT_CODE, "srun: error", _TASK, "srun: error: gpu12: tasks 0-3,6: Exited with exit code 2", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "srun: error", r"srun: error: Unable to (?:create step|allocate resources|confirm allocation)", "srun: error: Unable to create step for job 88: More processors requested than permitted", "Make srun ask for no more than the job was given."),
        Signature(Kind.NODE_FAILURE, "srun: error", r"srun: error: Task launch for \S+ failed on node (?P<node>[\w.-]+): (?!Unable to satisfy|Invalid (?:generic|job id))", "srun: error: Task launch for StepId=88.0 failed on node gpu12: Socket timed out on send/recv operation", RESUBMIT),
        Signature(Kind.EXIT_CODE, "srun: error", r"srun: error: Application launch failed", "srun: error: Application launch failed: Invalid job credential", RESUBMIT, Role.EXIT),
        Signature(Kind.TIME_LIMIT, "exceeded its time limit", r"salloc: Job \d+ has exceeded its time limit", "salloc: Job 88 has exceeded its time limit and its allocation has been revoked.", MORE_TIME, *_ENDS_JOB),
        Signature(Kind.CANCELLED, "srun: ", r"srun: (?:Force Terminated job \d|sending Ctrl-C to )", "srun: Force Terminated job 88", STOPPED, Role.HINT, ProcessState.CAUGHT),
        Signature(Kind.EXIT_CODE, "required plugin", r"error: spank: required plugin \S+ \S+ failed", "slurmstepd: error: spank: required plugin spank_pyxis.so: task_init() failed with rc=-1", "The container or plugin never started: the lines above say why.", Role.EXIT),
        Signature(Kind.EXIT_CODE, "srun: fatal", r"^srun: fatal: ", "srun: fatal: cpus-per-task set by two different environment variables", "Mend what srun names.", never_started=True),
        Signature(Kind.TIME_LIMIT, "TIMEOUT", _STATE + "TIMEOUT", "State: TIMEOUT (exit code 0)", MORE_TIME, *_ENDS_JOB),
        Signature(Kind.HOST_OOM, "OUT_OF_MEMORY", _STATE + "OUT_OF_MEMORY", "State: OUT_OF_MEMORY (exit code 0)", MORE_MEMORY, *_ENDS_JOB),
        Signature(Kind.NODE_FAILURE, "NODE_FAIL", _STATE + "NODE_FAIL", "State: NODE_FAIL (exit code 1)", RESUBMIT, *_ENDS_JOB),
        Signature(Kind.CANCELLED, "CANCELLED", _STATE + "CANCELLED", "State: CANCELLED (exit code 0)", "Someone ran scancel; `sacct` names who.", *_ENDS_JOB),
        Signature(Kind.EXIT_CODE, "FAILED", _STATE + "FAILED|" + _SACCT_ROW + r"FAILED +\d+:\d+", "State: FAILED (exit code 2)", LOOK_ABOVE, Role.EXIT, ProcessState.KILLED),
        Signature(Kind.EXIT_CODE, "ExitCode=", r"(?<!\w)ExitCode=[1-9]\d*:\d", "Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=2:0", LOOK_ABOVE, Role.EXIT),
    )  # fmt: skip
    literals = ("COMPLETED",)
    examples = (
        Example("Job ID: 88\nState: COMPLETED (exit code 0)\nCores: 4", {"outcome": "succeeded"}),
        Example(
            f"{_banner('JOB 88', 'DUE TO JOB REQUEUE')}\nsrun: error: gpu12: task 0: Terminated",
            {"outcome": "unfinished", "alerts": [{"level": "error", "line": 1}]},
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        if "CANCELLED AT" in line.text and "DUE TO JOB REQUEUE" in line.text:
            yield Requeued(unglued(line).text)
        elif _COMPLETED.match(line.text):
            yield Finished(line.text, Scope.JOB)
        else:
            yield from super().parse(line)
