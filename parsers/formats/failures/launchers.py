"""torchrun, DeepSpeed and MPI launchers, and NCCL's watchdog."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.endings import AttemptBegan, Failed, ProcessState, Role
from jobwatch.model.kinds import Kind
from jobwatch.model.section import Event
from jobwatch.parsers.format import KEEP_READING, Example, Format
from jobwatch.parsers.formats.failures.exits import exit_failure
from jobwatch.parsers.formats.failures.signatures import (
    FIND_THE_CRASH,
    LOOK_ABOVE,
    PROBABLY_MEMORY,
    STOPPED,
    Signature,
    SignatureFormat,
)
from jobwatch.parsers.glue import unglued
from jobwatch.parsers.line import Line

_WORKER_EXIT = re.compile(
    r"(?:failed \(exitcode: |exits with return code = |died unexpectedly \(exit code: |pid \d+ died, exit code: |PID \d+ terminated with code )(-?[1-9]\d{0,2})\b"
)
_FIELD = re.compile(r" *(host|rank|exitcode) *: (\S{1,200})")
_BLOCK_OPENS = ("Failures:", "Root Cause (first observed failure):")
_RESTARTS = ("will restart worker group", "Attempting to start training worker group", "Restarting", "Relaunching", "restarting")  # fmt: skip
_RESTART = re.compile(
    r"""(?x) will\ restart\ worker\ group$ | ^Attempting\ to\ start\ training\ worker\ group  # Ray
    | ^\W*(?i:(?:restarting|relaunching)(?:\ the)?(?:\ training|\ job)?\W+(?:attempt|try|retry)\W{1,2}\d)"""
)
_BLOCK_LINES = 12
_SLOW_RANK = "Some rank hung, died or was slow: look at the ranks that did not report this."


class Torchrun(Format):
    name = "torchrun"
    reads = "the exits of torchrun's, DeepSpeed's, Lightning's and vLLM's workers, with their ranks and hosts; restarts"
    checked_against = "real output"
    literals = (
        "failed (exitcode: ",
        "exits with return code = ",
        "died unexpectedly (exit",
        " died, exit code: ",
        " terminated with code ",
        *_RESTARTS,
        *_BLOCK_OPENS,
    )
    examples = (
        Example(
            "E0203 08:15:00.100000 70 torch/distributed/elastic/multiprocessing/api.py:869] failed (exitcode: -9) local_rank: 1 (pid: 72) of binary: python\n"
            "Root Cause (first observed failure):\n[0]:\n  time      : 2026-02-03_08:15:00\n  host      : gpu12\n"
            "  rank      : 9 (local_rank: 1)\n  exitcode  : -9 (pid: 72)",
            {"cause": {"kind": "host_oom", "rank": 9, "node": "gpu12", "line": 1}},
        ),
        Example(
            "[2026-02-03 08:15:00,100] [ERROR] [launch.py:325:sigkill_handler] ['python', 'fit.py'] exits with return code = -11",
            {"cause": {"kind": "segfault"}},
        ),
        Example(
            "ERROR 02-03 08:15:00 [multiproc_executor.py:40] Worker proc VllmWorker-0 died unexpectedly (exit code: -9), shutting down executor.",
            {"cause": {"kind": "host_oom"}},
        ),
        Example(
            "E0203 08:15:00.100000 70 api.py:869] failed (exitcode: 1) local_rank: 0 (pid: 72) of binary: python\n"
            "I0203 08:15:00.200000 70 api.py:889] [default] Worker group FAILED. 1/1 attempts left; will restart worker group",
            {"outcome": "unfinished"},
        ),
    )

    def __init__(self) -> None:
        self._writer = ""
        self._lines_left = 0
        self._fields: dict[str, str] = {}

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.text, line.place.origin.label
        if exited := _WORKER_EXIT.search(text):
            failed = exit_failure(int(exited[1]), unglued(line).message)
            yield replace(failed, worker=exited[0].startswith("failed"))
        elif _RESTART.search(unglued(line).message):
            yield AttemptBegan(unglued(line).message)
        if text in _BLOCK_OPENS:
            self._writer, self._lines_left, self._fields = writer, _BLOCK_LINES, {}
        elif writer != self._writer or not self._lines_left:
            return
        elif field := _FIELD.match(text):
            self._lines_left = _BLOCK_LINES
            self._fields[field[1]] = field[2]
            if field[1] == "exitcode":
                yield from self._worker(text)
        else:
            self._lines_left -= 1
        if self._lines_left:
            yield KEEP_READING

    def _worker(self, text: str) -> Iterator[Failed]:
        status, rank = self._fields["exitcode"], self._fields.get("rank", "")
        if re.fullmatch(r"-?[1-9][0-9]{0,2}", status) and re.fullmatch(r"[0-9]{1,6}", rank):
            failed = exit_failure(int(status), text)
            yield replace(failed, rank=int(rank), node=self._fields.get("host"), worker=True)


class Distributed(SignatureFormat):
    name = "distributed"
    reads = "NCCL's watchdog, and what mpirun, Ray and servers say of a rank or job that died"
    checked_against = "real output"
    signatures = (
        Signature(Kind.NCCL, "Watchdog caught", r"(?:\[Rank (?P<rank>\d{1,6})\] )?Watchdog caught collective operation timeout", "[E203 08:15:00.100 ProcessGroupNCCL.cpp:616] [Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=40, OpType=BROADCAST, Timeout(ms)=600000) ran for 600012 milliseconds before timing out.", _SLOW_RANK, Role.SYMPTOM),
        Signature(Kind.NCCL, "taking the entire process down", r"we are taking the entire process down", "[E ProcessGroupNCCL.cpp:495] To avoid data inconsistency, we are taking the entire process down.", _SLOW_RANK, Role.SYMPTOM),
        Signature(Kind.NCCL, "watchdog got stuck", r"ProcessGroupNCCL's watchdog got stuck", "[F203 08:15:00.100 ProcessGroupNCCL.cpp:1306] ProcessGroupNCCL's watchdog got stuck for 480 seconds without making progress", _SLOW_RANK, Role.SYMPTOM),
        Signature(Kind.NCCL, "Received a dump signal", r"Received a dump signal due to a collective timeout", "[E203 08:15:00.100 ProcessGroupNCCL.cpp:1900] [PG ID 0 Rank 1] Received a dump signal due to a collective timeout from  rank 7 and we will try our best to dump the debug info.", _SLOW_RANK, Role.SYMPTOM),
        Signature(Kind.CANCELLED, "death signal", r"Received \S+ death signal, shutting down workers", "Received 15 death signal, shutting down workers", STOPPED, Role.EXIT),
        Signature(Kind.SEGFAULT, "exited on signal", r"rank (?P<rank>\d{1,6}) with PID \d+ on node (?P<node>\S+) exited on signal (?:11|7|4)\b", "mpirun noticed that process rank 2 with PID 0 on node gpu12 exited on signal 11 (Segmentation fault).", FIND_THE_CRASH),
        Signature(Kind.HOST_OOM, "exited on signal", r"rank (?P<rank>\d{1,6}) with PID \d+ on node (?P<node>\S+) exited on signal 9\b", "mpirun noticed that process rank 2 with PID 0 on node gpu12 exited on signal 9 (Killed).", PROBABLY_MEMORY),
        Signature(Kind.EXIT_CODE, "exited on signal", r"rank (?P<rank>\d{1,6}) with PID \d+ on node (?P<node>\S+) exited on signal", "mpirun noticed that process rank 2 with PID 0 on node gpu12 exited on signal 6 (Aborted).", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "exited with non-zero status", r"^\S+ detected that one or more processes exited", "mpirun detected that one or more processes exited with non-zero status, thus causing", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "Job 'raysubmit_", r"Job 'raysubmit_\w+' failed", "Job 'raysubmit_a1B2' failed", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "died unexpectedly, shutting", r"(?:Engine core|Worker) proc \S+ died unexpectedly", "Engine core proc EngineCore_DP1 died unexpectedly, shutting down client.", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "terminating server process", r"Engine (?:is already dead|has failed), terminating", "AsyncLLMEngine has failed, terminating server process", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "not enough slots", r"^There are not enough slots available", "There are not enough slots available in the system to satisfy the 4", "Start no more ranks than the job has tasks, or pass --oversubscribe.", never_started=True),
        Signature(Kind.EXIT_CODE, "was unable to ", r"^(?:mpirun|mpiexec|prterun) was unable to (?:find|launch|start)", "mpirun was unable to find the specified executable file, and therefore", "Check that the program is there on every node.", never_started=True),
        Signature(Kind.EXIT_CODE, "startup failed. Exiting", r"Application startup failed", "ERROR:    Application startup failed. Exiting.", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.CANCELLED, "shutdown complete", r"^INFO: +Application shutdown complete", "INFO:     Application shutdown complete.", STOPPED, Role.HINT, ProcessState.CAUGHT),
        Signature(Kind.EXCEPTION, "attempting to bind", r"^ERROR: +\[Errno \d+\] error while attempting", "ERROR:    [Errno 98] error while attempting to bind on address ('0.0.0.0', 8000): address already in use", "Another process has the port: choose another.", process=ProcessState.ESCAPED),
        Signature(Kind.EXIT_CODE, "Error: Shard", r"^Error: Shard(?:CannotStart|Failed)$", "Error: ShardFailed", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "MPI_ABORT was invoked", r"^MPI_ABORT was invoked on rank (?P<rank>\d{1,6})", "MPI_ABORT was invoked on rank 2 in communicator MPI_COMM_WORLD", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "BAD TERMINATION", r"^= +BAD TERMINATION OF ONE", "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.HOST_OOM, "KILLED BY SIGNAL", r"^= +KILLED BY SIGNAL: 9 ", "=   KILLED BY SIGNAL: 9 (Killed)", PROBABLY_MEMORY, Role.EXIT),
    )  # fmt: skip
