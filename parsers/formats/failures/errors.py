"""Errors that a program logs in passing. Most are alerts, and a cause only if an exit follows."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.alerts import Warned
from jobwatch.model.endings import ProcessState, Role
from jobwatch.model.kinds import Kind
from jobwatch.model.section import Event
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.formats.failures.diagnoses import failure
from jobwatch.parsers.formats.failures.traceback_lines import is_exception
from jobwatch.parsers.glue import unglued
from jobwatch.parsers.line import Line
from jobwatch.parsers.wording import carries_on, phrases

_LEVELS = ("ERROR", "CRITICAL", "FATAL")
_DISK = ("o space left on device", "isk quota exceeded")  # Go writes them in lower case
_COMPLAINT = re.compile(r"(?:[\w.-]{1,40}: )?(?:[Ee]rror|[Ff]atal(?: error)?|ERROR): ")
# Job scripts get on without what they source, and without their monitors and mailers.
_NOT_STARTED = re.compile(
    r"""(?x) (?:\S{0,100}sh:\ (?=\S+\.sh:)|\S{1,300}:\ (?:line\ )?\d+:\ (?=(?P<sourced>\S+\.sh:)?))
    (?P<optional>(?:cd|source|\.):\ .* | \$'.* | (?(sourced)\S+|\S*(?:rc|activate|profile|env))
        | module|ml|conda|mamba|source|spack|nvidia-smi|nvcc|git|mailx?|seff|jobstats|lscpu|free|bc|\[\[)?
    (?(optional)|.{1,300}):\ (?:(?:command\ )?not\ found|No\ such\ file\ or\ directory|Permission\ denied|Is\ a\ directory)$
    """
)
_AS_REPR = re.compile(r"""[A-Z]\w{1,60}Error\(["']""")  # as Hydra prints what a target raised
_WARNING = re.compile(r"[Ww]arning: |WARN")
_GAVE_UP = re.compile(
    r"\W{0,10}(?:Training|Job|Run|Experiment|Script|Pipeline) (?:failed|FAILED)"
    r"(?:[.!]|:(?! *(?:\d+(?:,|$)|False|None))| with| at|$)"
    r"|\W{0,10}(?:Training|Job|Run)\b.{0,60}\b(?i:status|result):? (?:FAILED|failed)\W*$"
    r"|\W{0,10}(?:(?:An e|Fatal e|E)rror|Exception)(?: occurred)? (?:during|in) (?:training|main)(?: loop)?: "
)
_NOISE = phrases(
    "Unable to register cu", "ERROR: Ignored the following", "subprocess-exited-with-error",
    r"ERROR \d\d\d:", r"^\W*$", "ProcessGroupNCCL", "going to /tmp instead",
)  # fmt: skip
# A bare line of these kinds is not printed in passing.
_GRAVE = (Kind.CUDA_OOM, Kind.HOST_OOM, Kind.DISK_FULL, Kind.GPU_FAULT, Kind.NCCL)


class Errors(Format):
    name = "errors"
    reads = "lines logged as errors, and exceptions without a traceback"
    checked_against = "real output"
    literals = (
        *_LEVELS, *_DISK, "Error: ", " error: ", "Exception: ", "atal: ", "FAILED", 'Error("', "Error('",
        " during training", " in training", " in main",
        "g failed", "b failed", "n failed", "t failed", "e failed",
        "command not found", ": not found", ": No such file", ": Permission denied", ": Is a directory",
    )  # fmt: skip
    literals_decide = True
    general = True
    claims = False
    examples = (
        Example(
            "ERROR:loader:shard 3 is empty\nERROR:loader:shard 9 is empty",
            {"outcome": "unfinished", "alerts": [{"level": "error", "count": 2}]},
        ),
        Example(
            "fit.sh: line 2: module: command not found\nValueError: no policy is loaded",
            {"outcome": "unfinished", "alerts": [{"line": 1}, {"line": 2}]},
        ),
        Example(
            "Error: no dataset named tiny\nExit code: 1",
            {"cause": {"kind": "exit_code", "text": "Error: no dataset named tiny"}},
            also=("shell",),
        ),
        Example("ERROR - Training failed: CUDA out of memory.", {"cause": {"kind": "cuda_oom"}}),
        Example("Error: CUDA out of memory.", {"cause": {"kind": "cuda_oom"}}),
        Example(
            "cp: error writing 'a.bin': No space left on device", {"cause": {"kind": "disk_full"}}
        ),
        Example(
            "failed to register layer: no space left on device", {"cause": {"kind": "disk_full"}}
        ),
        Example("mean error: 0.02\n0 failed\nerror 812.3", {"outcome": "unfinished", "alerts": []}),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        line = unglued(line)
        message, level = line.message, line.level
        raised = is_exception(message) or bool(_AS_REPR.match(message))
        gave_up = _GAVE_UP.match(message)
        out_of_disk = message.endswith(_DISK) and not (level or _WARNING.search(message))
        shell = _NOT_STARTED.match(message)
        if level and level not in _LEVELS:
            return
        bare = raised or (not level and _COMPLAINT.match(message))
        if not (level or bare or gave_up or out_of_disk or shell):
            return
        if _NOISE.search(line.text):
            return
        text = message if raised else line.text.lstrip("-|: ")
        failed = failure(
            text, ProcessState.CAUGHT, otherwise=Kind.EXCEPTION if raised else Kind.EXIT_CODE
        )
        fatal = not carries_on(message)
        if fatal and gave_up:
            yield replace(failed, role=Role.EXIT) if failed.kind == Kind.EXIT_CODE else failed
        elif fatal and (out_of_disk or level == "FATAL" or (bare and failed.kind in _GRAVE)):
            yield failed
        else:
            yield Warned(text, "error")
            yield replace(
                failed, role=Role.HINT, never_started=bool(shell and not shell["optional"])
            )
