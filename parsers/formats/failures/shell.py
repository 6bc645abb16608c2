"""What shells say of a command that died, and the exit codes that job scripts echo."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.alerts import Warned
from jobwatch.model.endings import Finished, ProcessState, Role, Scope
from jobwatch.model.kinds import Kind
from jobwatch.model.section import Event
from jobwatch.parsers.format import Example
from jobwatch.parsers.formats.failures.exits import exit_failure
from jobwatch.parsers.formats.failures.signatures import (
    FIND_THE_CRASH,
    LOOK_ABOVE,
    MORE_TIME,
    PROBABLY_MEMORY,
    STOPPED,
    Signature,
    SignatureFormat,
)
from jobwatch.parsers.glue import unglued
from jobwatch.parsers.line import Line
from jobwatch.parsers.wording import carries_on

_LINE = r": (?:line )?\d+: "
_STARTER = rf"(?:{_LINE}(?:exec: )?|sh: |env: |: failed to run command |time: cannot run )"
_PROGRAMS = r"(?:\S*/)?(?:python[\d.]*|torchrun|accelerate|deepspeed|mpirun|srun|uv|docker|singularity|apptainer|vllm)"
# What scripts start in the background, and kill when the work is done.
_MONITORS = r"(?:nvidia-smi|rocm-smi|gpustat|watch|tail|sleep|while|top|tensorboard|Xvfb)\b"
_ZSH = r"^(?:zsh: |\[\d+\][-+ ]+\d+ )"
_FISH = r"^fish: .* terminated by signal "
_ONE_OF_MANY = ("process", "command", "task", "eval", "evaluation", "inference")
_PYCHARM = "Process finished with exit code"
_CHECK_PATHS = "Check the job's environment, PATH and working directory."
# GNU time's, an interactive shell's about a job in the background, and a script's.
_TOLD_STATUS = re.compile(
    r"(?:Command (?:exited with non-zero status|(?P<signal>terminated by signal))|\[\d+\][-+ ]+Exit"
    rf"|{_PROGRAMS} returned) (?P<status>[1-9]\d{{0,2}})(?:$|  )"
)
# subprocess's exception, printed by a program that caught it.
_CHILD_FAILED = re.compile(r"Command '.*' returned non-zero exit status (\d{1,3})\.$")
_ECHOED_STATUS = re.compile(
    r"""(?ix) [^\w+"'$│|]{0,40}
    (?: (?:(?:the\ )?(?P<subject>job|script|train(?:ing)?|run|program|python|process|command|\S{1,80}\.py
                              |(?:(?:all\ )?done|finished|completed|end)(?=\W+(?:(?:at|in|on|with)\b|rc|ret|exit|status))
                              |(?:srun|torchrun|mpirun|deepspeed|accelerate)(?=\ )
                              |task|eval(?:uation)?|inference|quanti[sz]ation|conversion)\b.{0,80}?(?<=[\ (\[]))?
        \(?(?:exit(?:ed\ with)?[\ _]?(?:code|status) | (?P<childs>(?(subject)(?!))return[\ _]?code)(?!\W{1,3}[2-5]0\d) | (?<=\()status(?==\d{1,3}\)$)
             |(?(subject)(?:rc|ret|exit(?:ed\ with)?|return[\ _]?(?:code|value)
                           |(?:(?<=ed\ )|(?<=done\ ))with\ (?:status|code)(?!\W{1,3}[2-5]0\d))|(?!)))
      | (?-i:(?:(?:JOB|SCRIPT|TRAIN|RUN|PYTHON|MAIN|FINAL)_)?(?:EXIT(?:_CODE|_STATUS)?|RC))(?==\d{1,3}$)
      | Script\ done\ on\ .{0,60}COMMAND_EXIT_CODE )
    \ *+[:=]?(?P<gap>\ *+)"?(?P<status>-?\d{1,3})(?::0\b)?(?![\d:/]|\ (?:means|is|if|when)\b)(?:\W|$)
    """
)


def _signal(words: str) -> str:
    """bash names the script and the process first, and dash nothing."""
    return rf"(?:: line \d+: +\d+ |^\[\d+\][-+ ]+(?:\d+ )?)(?:{words})(?: |$)|^(?:{words})(?: \(core dumped\))?$"


class Shell(SignatureFormat):
    name = "shell"
    reads = "commands killed by a signal or not found, and `exit code: N` lines"
    checked_against = "real output"
    signatures = (
        Signature(Kind.HOST_OOM, "Killed", _signal(f"Killed(?! +{_MONITORS})"), "fit.sh: line 12: 7001 Killed                  python fit.py", PROBABLY_MEMORY),
        Signature(Kind.SEGFAULT, "Segmentation fault", _signal("Segmentation fault"), "Segmentation fault (core dumped)", FIND_THE_CRASH),
        Signature(Kind.SEGFAULT, "Bus error", _signal("Bus error"), "fit.sh: line 12: 7001 Bus error               (core dumped) python fit.py", "A mapped file changed or /dev/shm is full: check both."),
        Signature(Kind.SEGFAULT, "Illegal instruction", _signal("Illegal instruction"), "fit.sh: line 12: 7001 Illegal instruction python fit.py", "The program was built for another CPU: rebuild it on this node."),
        Signature(Kind.SEGFAULT, "Floating point exception", _signal("Floating point exception"), "Floating point exception (core dumped)", FIND_THE_CRASH),
        Signature(Kind.EXIT_CODE, "Aborted", r": line \d+: +\d+ Aborted |^Aborted(?: \(core dumped\))?$", "fit.sh: line 12: 7001 Aborted                 (core dumped) ./fit", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.CANCELLED, "Terminated", rf": line \d+: +\d+ Terminated +{_PROGRAMS} ", "fit.sh: line 12: 7001 Terminated              python fit.py", STOPPED, Role.EXIT, ProcessState.CAUGHT),
        Signature(Kind.CANCELLED, "Terminated", r"^\W{0,2}Terminated(?:: 15)?$", "Terminated", STOPPED, Role.HINT, ProcessState.CAUGHT),
        Signature(Kind.CANCELLED, "^C", r"^(?:\^C)+(?:Interrupted|Aborted!?)?$", "^C", "Someone pressed Ctrl-C.", Role.HINT, ProcessState.CAUGHT),
        Signature(Kind.SEGFAULT, "(0xC0000", r"^Process finished with exit code -\d+ \(0xC0000", "Process finished with exit code -1073741819 (0xC0000005)", FIND_THE_CRASH),
        Signature(Kind.EXIT_CODE, "not found", rf"{_STARTER}{_PROGRAMS}: (?:command )?not found$|: command not found: {_PROGRAMS}$|^{_PROGRAMS}: Command not found\.$", "fit.sh: line 12: torchrun: command not found", _CHECK_PATHS, process=ProcessState.ESCAPED, never_started=True),
        Signature(Kind.EXIT_CODE, ": No such file", rf"{_STARTER}['‘]?{_PROGRAMS}['’]?: No such file", "fit.sh: line 12: /opt/env/bin/python: No such file or directory", _CHECK_PATHS, process=ProcessState.ESCAPED, never_started=True),
        Signature(Kind.EXIT_CODE, "is not recognized as", rf"^'?{_PROGRAMS}(?:'| : The term '\S+') is not recognized", "'python' is not recognized as an internal or external command,", _CHECK_PATHS, process=ProcessState.ESCAPED, never_started=True),
        Signature(Kind.EXIT_CODE, "Failed to spawn", r"^error: Failed to spawn: ", "error: Failed to spawn: `fit`", _CHECK_PATHS, process=ProcessState.ESCAPED, never_started=True),
        Signature(Kind.EXIT_CODE, "LocationNotFound", r"^EnvironmentLocationNotFound: ", "EnvironmentLocationNotFound: Not a conda environment: /opt/env", _CHECK_PATHS, process=ProcessState.ESCAPED, never_started=True),
        Signature(Kind.IMPORT_ERROR, "symbol lookup error", r"^\S+: symbol lookup error: ", "./fit: symbol lookup error: libfit.so: undefined symbol: step", "A library on LD_LIBRARY_PATH does not match the one that it was built with.", process=ProcessState.ESCAPED),
        Signature(Kind.EXIT_CODE, " error: ", r"^[\w.-]+(?: [\w-]+)?: error: (?:unrecognized arguments|the following arguments are required|argument \S+): ", "fit: error: argument --lr: expected one argument", "Mend the command's arguments.", process=ProcessState.ESCAPED),
        Signature(Kind.EXIT_CODE, "Error: ", r"^Error: (?:No such (?:option|command)|Missing (?:option|argument) '|Invalid value for '|Got unexpected extra)", "Error: Missing option '--data'.", "Mend the command's arguments.", process=ProcessState.ESCAPED),
        Signature(Kind.EXIT_CODE, " limit exceeded", _signal(r"(?:CPU time|File size) limit exceeded(?:\(core dumped\))?"), "CPU time limit exceeded (core dumped)", "It met a limit that `ulimit -a` shows: raise it."),
        Signature(Kind.EXIT_CODE, "bad interpreter", r"^\S+: .*: bad interpreter: ", "bash: ./fit.sh: /bin/bash^M: bad interpreter: No such file or directory", "Mend the script's first line, and its line ends.", process=ProcessState.ESCAPED, never_started=True),
        Signature(Kind.EXIT_CODE, ": cannot execute", r"^\S+: .*: cannot execute(?: binary file|: required file)", "fit.sh: line 12: ./fit: cannot execute binary file: Exec format error", "The program was built for another system: rebuild it on this node.", process=ProcessState.ESCAPED, never_started=True),
        Signature(Kind.IMPORT_ERROR, "not found (required by", r"^\S+: \S+: version `\S+' not found", "./fit: /lib64/libm.so.6: version `GLIBC_2.29' not found (required by ./fit)", "The program was built for a newer system: rebuild it here, or use a container.", process=ProcessState.ESCAPED, never_started=True),
        Signature(Kind.SEGFAULT, "segmentation fault ", rf"{_ZSH}segmentation fault ", "[1]    7001 segmentation fault (core dumped)  python fit.py", FIND_THE_CRASH),
        Signature(Kind.SEGFAULT, "terminated by signal", rf"{_FISH}SIG(?:SEGV|BUS|ILL|FPE)", "fish: Job 1, './fit' terminated by signal SIGBUS (Misaligned address error)", FIND_THE_CRASH),
        Signature(Kind.HOST_OOM, "terminated by signal", rf"{_FISH}SIGKILL", "fish: Job 1, './fit' terminated by signal SIGKILL (Forced quit)", PROBABLY_MEMORY),
        Signature(Kind.EXIT_CODE, "terminated by signal", rf"{_FISH}SIGABRT", "fish: Job 1, './fit' terminated by signal SIGABRT (Abort)", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.SEGFAULT, "zsh: ", r"^zsh: (?:bus error|illegal hardware instruction) ", "zsh: bus error  python fit.py", FIND_THE_CRASH),
        Signature(Kind.HOST_OOM, " killed ", rf"{_ZSH}killed +(?!{_MONITORS}| )", "zsh: killed     python fit.py", PROBABLY_MEMORY),
        Signature(Kind.EXIT_CODE, "zsh: ", r"^zsh: (?:abort|IOT instruction) ", "zsh: abort      python fit.py", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "can't open file", rf"^{_PROGRAMS}: can't open file", "python3: can't open file '/jobs/fit.py': [Errno 2] No such file or directory", _CHECK_PATHS, process=ProcessState.ESCAPED),
        Signature(Kind.EXIT_CODE, "sh: 0: ", r"^\S*sh: 0: (?:cannot|Can't) open ", "sh: 0: cannot open fit.sh: No such file", _CHECK_PATHS, process=ProcessState.ESCAPED, never_started=True),
        Signature(Kind.EXIT_CODE, "execve(): ", r"error: execve\(\): ", "slurmstepd: error: execve(): fit: No such file or directory", _CHECK_PATHS),
        Signature(Kind.IMPORT_ERROR, ": No module named", rf"^{_PROGRAMS}: (?:Error while finding .*)?No module named", "/opt/env/bin/python: No module named fitter", "Install it, or check that the job activates the right environment.", process=ProcessState.ESCAPED),
        Signature(Kind.IMPORT_ERROR, "error while loading shared libraries", r"^\S+: error while loading", "./fit: error while loading shared libraries: libcudart.so.12: cannot open shared object file", "Load the module that has this library, or add it to LD_LIBRARY_PATH.", process=ProcessState.ESCAPED),
        Signature(Kind.EXIT_CODE, ".py: error: ", r"^\S+\.py: error: ", "fit.py: error: unrecognized arguments: --epoch 3", "Mend the command's arguments.", process=ProcessState.ESCAPED),
        Signature(Kind.EXIT_CODE, "syntax error", rf"^\S+{_LINE}syntax error(?: near|: unexpected end)", "fit.sh: line 30: syntax error near unexpected token `fi'", "Mend the script; `bash -n` checks one without running it."),
        Signature(Kind.EXIT_CODE, "unbound variable", rf"^\S+{_LINE}\S+: unbound variable", "fit.sh: line 4: DATA: unbound variable", "Set the variable, or give it a default.", process=ProcessState.CAUGHT),
        Signature(Kind.TIME_LIMIT, "due to exceeding", r"Exit Status: .*exceeding walltime", "Exit Status:        -29 (Job failed due to exceeding walltime)", MORE_TIME, Role.RULING, ProcessState.KILLED),
        Signature(Kind.EXIT_CODE, "Execution halted", r"^Execution halted$", "Execution halted", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "` failed. (See above", r"`conda run .*` failed", "ERROR conda.cli.main_run:execute(125): `conda run python fit.py` failed. (See above for error)", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.EXIT_CODE, "make: ***", r"^make: \*\*\* .*(?:Error \d+|Stop\.)$", "make: *** [Makefile:8: fit] Error 2", LOOK_ABOVE, Role.EXIT, ProcessState.ESCAPED),
    )  # fmt: skip
    literals = ("xit code", "xit Code", "xit status", "xit Status", "xit_code", "EXIT_CODE", "EXIT=", "EXIT_STATUS=", "EXIT CODE", "xited with ", "ed with status", "ed with code", "xit_status", "eturn value", "ret=", "RC=", "rc=", "exit=", "(exit ", "(status=", "eturn code", "eturncode", "non-zero status", "non-zero exit", "terminated by signal", "  Exit ", "run returned ", "thon returned ")  # fmt: skip
    literals_decide = True
    examples = (
        Example("Job finished with exit code 0", {"outcome": "succeeded"}),
        Example("Training failed with exit code 2", {"cause": {"kind": "exit_code"}}, ("errors",)),
        Example("Job finished at 08:15:00 (rc=137)", {"cause": {"kind": "host_oom"}}),
        Example("Command '['fit']' returned non-zero exit status 2.", {"outcome": "failed"}),
        Example("Command terminated by signal 11", {"cause": {"kind": "segfault"}}),
        Example("[1]+  Exit 2       nohup python fit.py", {"cause": {"kind": "exit_code"}}),
        Example("   Exit Status:        137", {"cause": {"kind": "host_oom"}}),
        Example(
            'Script done on 2026-02-03 08:15:00+00:00 [COMMAND_EXIT_CODE="0"]',
            {"outcome": "succeeded"},
            also=("closing-lines",),
        ),
        Example('+ echo "Exit code: 1"\nKilled 3 idle workers', {"outcome": "unfinished"}),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        line = unglued(line)
        text = line.text
        if failed := self.recognise(line):
            yield failed
        elif told := _TOLD_STATUS.match(text):
            yield exit_failure(int(told["status"]) * (-1 if told["signal"] else 1), text)
        elif child := _CHILD_FAILED.match(text):
            yield replace(exit_failure(int(child[1]), text), process=ProcessState.CAUGHT)
        elif echoed := _ECHOED_STATUS.match(text):
            subject = (echoed["subject"] or "").lower()
            one_of_many = subject in _ONE_OF_MANY or bool(echoed["childs"])
            whole_job = subject in ("job", "script") or "COMMAND_EXIT_CODE" in text
            whole_job |= len(echoed["gap"]) > 1  # a column of a scheduler's report
            if status := int(echoed["status"]):
                failed = exit_failure(status, text)
                if one_of_many:
                    failed = replace(failed, process=ProcessState.CAUGHT)
                if carries_on(text):
                    yield Warned(text, "error")
                    failed = replace(failed, role=Role.HINT)
                yield failed
            elif not one_of_many or text.startswith(_PYCHARM):
                yield Finished(text, Scope.JOB if whole_job else Scope.WORK)
