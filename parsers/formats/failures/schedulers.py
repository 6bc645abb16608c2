"""What PBS, LSF, HTCondor and container runners say when they end a job."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.endings import (
    Failed,
    Finished,
    ProcessState,
    Role,
    Scope,
    Superseded,
)
from jobwatch.model.kinds import Kind
from jobwatch.model.place import Place
from jobwatch.model.section import Event
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.formats.failures.exits import exit_failure
from jobwatch.parsers.formats.failures.signatures import (
    FIND_THE_CRASH,
    LOOK_ABOVE,
    MORE_MEMORY,
    MORE_TIME,
    RESUBMIT,
    STOPPED,
    Signature,
    SignatureFormat,
)
from jobwatch.parsers.line import Line

_ENDS_JOB = (Role.RULING, ProcessState.KILLED)
_CONDOR_ENDED = re.compile(
    r"^\s*\(\d\) (?:N|Abn)ormal termination "
    r"\((?:return value (?P<status>\d{1,3})|signal (?P<signal>\d\d?))\)$"
)
_LSF_OUTPUT_FOLLOWS = "The output (if any) follows:"
_LSF_OUTPUT_ABOVE = "The output (if any) is above this job summary."
_LSF_REPORT = "Sender: LSF System"
_LSF_SUCCESS = "Successfully completed."


class Pbs(SignatureFormat):
    name = "pbs"
    reads = "PBS's and Torque's kill messages"
    checked_against = "its examples"
    signatures = (
        Signature(Kind.TIME_LIMIT, "PBS: job killed", r"job killed: (?:walltime|cput)", "=>> PBS: job killed: walltime 7231 exceeded limit 7200", MORE_TIME, *_ENDS_JOB),
        Signature(Kind.HOST_OOM, "PBS: job killed", r"job killed: p?v?mem", "=>> PBS: job killed: vmem 9100000kb exceeded limit 8388608kb", MORE_MEMORY, *_ENDS_JOB),
        Signature(Kind.NODE_FAILURE, "PBS: job killed", r"job killed: node ", "=>> PBS: job killed: node 2 (n14) requested job die, code 15009", RESUBMIT, *_ENDS_JOB),
        Signature(Kind.EXIT_CODE, "PBS: job killed", r"job killed: ", "=>> PBS: job killed: ncpus 15.2 exceeded limit 8 (sum)", "Ask for as much as the job uses.", *_ENDS_JOB),
    )  # fmt: skip


class Lsf(SignatureFormat):
    name = "lsf"
    reads = "LSF's report on a job, above or below its output"
    checked_against = "its examples"
    signatures = (
        Signature(Kind.HOST_OOM, "TERM_", r"^TERM_(?:MEMLIMIT|SWAP):", "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.", MORE_MEMORY, *_ENDS_JOB),
        Signature(Kind.TIME_LIMIT, "TERM_", r"^TERM_(?:RUNLIMIT|CPULIMIT|DEADLINE):", "TERM_RUNLIMIT: job killed after reaching LSF run time limit.", MORE_TIME, *_ENDS_JOB),
        Signature(Kind.PREEMPTED, "TERM_", r"^TERM_PREEMPT:", "TERM_PREEMPT: job killed after preemption.", RESUBMIT, *_ENDS_JOB),
        Signature(Kind.CANCELLED, "TERM_", r"^TERM_(?:FORCE_)?(?:OWNER|ADMIN):", "TERM_OWNER: job killed by owner.", "Someone ran bkill; `bhist -l` names who.", *_ENDS_JOB),
        Signature(Kind.SEGFAULT, "Exited with ", r"^Exited with signal termination: (?:Segm|Bus|11\b)", "Exited with signal termination: Bus error.", FIND_THE_CRASH, process=ProcessState.KILLED),
        Signature(Kind.EXIT_CODE, "Exited with ", r"^Exited with (?:exit code [1-9]\d*|signal termination: .+)\.$", "Exited with exit code 3.", LOOK_ABOVE, Role.EXIT, ProcessState.KILLED),
    )  # fmt: skip
    literals = (_LSF_SUCCESS, _LSF_OUTPUT_FOLLOWS, _LSF_OUTPUT_ABOVE, _LSF_REPORT)
    examples = (
        Example(
            f"{_LSF_SUCCESS}\n\nResource usage summary:",
            {"outcome": "succeeded"},
            ("closing-lines",),
        ),
        Example(
            f"{_LSF_SUCCESS}\n{_LSF_OUTPUT_FOLLOWS}\nStarting the fit",
            {"outcome": "succeeded"},
            also=("closing-lines",),
        ),
        Example(
            f"Exited with exit code 1.\n{_LSF_OUTPUT_ABOVE}\nPS:\nRead file <fit.err> for stderr output of this job.",
            {"outcome": "failed"},
        ),
        Example(
            f"Exited with exit code 1.\n{_LSF_OUTPUT_ABOVE}\n----\n{_LSF_REPORT}\n{_LSF_SUCCESS}",
            {"outcome": "succeeded"},
        ),
    )

    def __init__(self) -> None:
        self._report: Event | None = None
        self._report_came_first = False
        self._last_job_ended: Place | None = None

    def parse(self, line: Line) -> Iterator[Event]:
        if line.text.startswith(_LSF_REPORT):  # LSF appends, and this may be a rerun's report
            if ended := line.place if self._report_came_first else self._last_job_ended:
                yield from self.finish()
                yield Superseded(ended)
            self._report, self._report_came_first, self._last_job_ended = None, False, None
        elif line.text == _LSF_OUTPUT_ABOVE:
            self._last_job_ended = line.place
        elif line.text == _LSF_OUTPUT_FOLLOWS:
            self._report_came_first = True
        elif line.text == _LSF_SUCCESS:
            self._report = Finished(line.text, Scope.JOB)
            yield self._report
        elif failed := self.recognise(line):
            failed = replace(failed, place=line.place)
            if failed.role is Role.RULING or not isinstance(self._report, Failed):
                self._report = failed
            yield failed

    def finish(self) -> Iterator[Event]:
        """A report above the job's output is still the last word."""
        if self._report and self._report_came_first:
            yield self._report


class HtCondor(Format):
    name = "htcondor"
    reads = "how a job ended, in HTCondor's event log"
    checked_against = "its examples"
    literals = ("ormal termination (",)
    examples = (
        Example("\t(1) Normal termination (return value 0)", {"outcome": "succeeded"}),
        Example("\t(1) Normal termination (return value 2)", {"cause": {"kind": "exit_code"}}),
        Example("\t(0) Abnormal termination (signal 11)", {"cause": {"kind": "segfault"}}),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        if ended := _CONDOR_ENDED.search(line.text):
            status = int(ended["status"] or -int(ended["signal"]))
            yield exit_failure(status, line.text) if status else Finished(line.text, Scope.JOB)


class Containers(SignatureFormat):
    name = "containers"
    reads = "failed image builds, and the exits that docker compose and Kubernetes report"
    checked_against = "its examples"
    signatures = (
        Signature(Kind.HOST_OOM, "OOMKilled", r"^ *Reason: +OOMKilled", "    Reason:       OOMKilled", MORE_MEMORY, Role.RULING),
        Signature(Kind.HOST_OOM, "exited with code", r"^\S+ exited with code 137", "fitter-1 exited with code 137", MORE_MEMORY, Role.EXIT),
        Signature(Kind.EXIT_CODE, "exited with code", r"^\S+[-_]\d+ exited with code [1-9]", "fitter-1 exited with code 2", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.CANCELLED, "failed to solve", r"^(?:ERROR: )?(?:failed to build: )?failed to solve: Canceled", "ERROR: failed to solve: Canceled: context canceled", STOPPED, Role.EXIT),
        Signature(Kind.EXIT_CODE, "failed to solve", r"^(?:ERROR: )?(?:failed to build: )?failed to solve", 'ERROR: failed to solve: process "/bin/sh -c make" did not complete successfully: exit code: 2', LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "docker: Error response", r"^docker: Error response from daemon: ", "docker: Error response from daemon: could not select device driver", "The container never started: mend what the daemon names.", process=ProcessState.ESCAPED, never_started=True),
        Signature(Kind.EXIT_CODE, "returned a non-zero code", r"^The command '", "The command '/bin/sh -c make' returned a non-zero code: 2", LOOK_ABOVE, Role.EXIT),
    )  # fmt: skip
