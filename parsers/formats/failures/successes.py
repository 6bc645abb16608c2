"""The lines that launchers, schedulers and build tools print only when all went well."""

from collections.abc import Iterator
from typing import NamedTuple

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.endings import Finished, Scope
from jobwatch.model.section import Event
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.line import Line


class _Success(NamedTuple):
    scope: Scope
    literal: str
    pattern: str
    example: str
    one_of_several: bool = False
    """It speaks for one process, so the work has to agree."""


_SUCCESSES = (
    _Success(Scope.WORK, "exits successfully", r"^Process \d+ exits successfully\.$", "[2026-02-03 08:15:00,100] [INFO] [launch.py:351:main] Process 72 exits successfully.", one_of_several=True),
    _Success(Scope.WORK, "worker group successfully", r"^(?:\[\w+\] )?worker group successfully finished", "[default] worker group successfully finished. Waiting 300 seconds for other agents to finish."),
    _Success(Scope.WORK, "Job 'raysubmit_", r"Job 'raysubmit_\w+' succeeded$", "2026-02-03 08:15:00,100 SUCC cli.py:63 -- Job 'raysubmit_a1B2' succeeded"),
    _Success(Scope.WORK, "Reporting training SUCCESS", r"Reporting training SUCCESS$", "sagemaker-training-toolkit INFO     Reporting training SUCCESS"),
    _Success(Scope.WORK, "Loss for final step", r"^Loss for final step: \d", "INFO:tensorflow:Loss for final step: 0.25."),
    _Success(Scope.WORK, "*** Best metric", r"^\*\*\* Best metric: \S+ \(epoch \d+\)$", "*** Best metric: 76.2 (epoch 7)"),
    _Success(Scope.WORK, "steps (100%) done", r"^(\d+) of \1 steps \(100%\) done$", "12 of 12 steps (100%) done"),
    _Success(Scope.WORK, "# Ended (code 0)", r"^# Ended \(code 0\) at ", "# Ended (code 0) at Tue Feb  3 08:15:00 UTC 2026, elapsed time 41 seconds"),
    _Success(Scope.JOB, "COMPLETED", r"^ *\d[\d_]{0,20} +(?:\S+ +){1,5}COMPLETED +0:0\b", "88   fit   gpu   4  COMPLETED      0:0"),
    _Success(Scope.JOB, "COMPLETED", r"^\W*Job [Ss]tat(?:e|us) *[:=] *COMPLETED\W*$", "Job status : COMPLETED"),
    _Success(Scope.SETUP, " naming to ", r"^#\d{1,4} naming to .* done$|^ *=> => naming to ", "#9 naming to index.example/lab/fitter:2 0.1s done"),
    _Success(Scope.SETUP, " writing image ", r"^#\d{1,4} writing image .* done$|^ *=> => writing image ", "#9 writing image sha256:4be1 done"),
    _Success(Scope.SETUP, " pushing manifest ", r"^#\d{1,4} pushing manifest for .* done$", "#7 pushing manifest for index.example/fit:2@sha256:4be1 0.4s done"),
    _Success(Scope.SETUP, "Successfully tagged ", r"^Successfully tagged \S+$", "Successfully tagged fitter:2"),
    _Success(Scope.SETUP, "Build complete: ", r"^INFO: +Build complete: ", "INFO:    Build complete: fit.sif"),
    _Success(Scope.SETUP, "] Pushed ", r"^INFO\[\d+\] Pushed \S+@sha256", "INFO[0012] Pushed index.example/fit@sha256:4be1"),
    _Success(Scope.SETUP, "All requested packages", r"^(?:# | *)All requested packages already installed", "# All requested packages already installed."),
    _Success(Scope.SETUP, "Transaction finished", r"^Transaction finished$", "Transaction finished"),
    _Success(Scope.SETUP, "Finished processing dep", r"^Finished processing dependencies for \S+$", "Finished processing dependencies for fitter==8.0"),
    _Success(Scope.SETUP, "Successfully built ", r"^Successfully built .*\.(?:whl|tar\.gz)$", "Successfully built fitter-8.0.tar.gz and fitter-8.0-py3-none-any.whl"),
    _Success(Scope.SETUP, "BUILD SUCCESS", r"^BUILD SUCCESS(?:FUL in |$)", "BUILD SUCCESSFUL in 41s"),
    _Success(Scope.SETUP, " passed", r"^=+ \d+ passed(?:, \d+ (?:skipped|deselected|xfailed|warnings?))* in ", "===== 40 passed, 2 skipped in 1.50s ====="),
)  # fmt: skip


class Successes(Format):
    name = "successes"
    reads = "the last words of launchers, image builds, installers and build tools that did well"
    checked_against = "its examples"
    literals = tuple(dict.fromkeys(each.literal for each in _SUCCESSES))
    claims = False
    examples = tuple(
        Example(each.example, {"outcome": "succeeded"}, ("closing-lines",)) for each in _SUCCESSES
    )

    def parse(self, line: Line) -> Iterator[Event]:
        for each in _SUCCESSES:
            if each.literal in line.text and (
                re.search(each.pattern, line.message) or re.search(each.pattern, line.text)
            ):
                yield Finished(line.text[: caps.TEXT], each.scope, echoed=each.one_of_several)
                return
