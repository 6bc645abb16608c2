"""The errors of compilers, build tools and test runners, which explain a step that then fails."""

from collections.abc import Iterator
from itertools import islice

from jobwatch import lazy_re as re
from jobwatch.model.endings import Failed, ProcessState, Role
from jobwatch.model.kinds import Kind
from jobwatch.model.section import Event
from jobwatch.parsers.format import LOOK_BACK, Example, Format
from jobwatch.parsers.formats.failures import last_words
from jobwatch.parsers.formats.failures.signatures import Signature, SignatureFormat
from jobwatch.parsers.line import Line

_BUILD = ("Mend what the build tool names; the errors after the first may follow from it.", Role.HINT, ProcessState.CAUGHT)  # fmt: skip
_STEP_FAILED = "##[error]Process completed with exit code"
_COMMAND_FAILED = "##[error]The process '"
_A_FRAME = re.compile(r"\s+at \S")
_TEST = ("Run this test alone to see why it fails.", Role.HINT, ProcessState.CAUGHT)


class BuildTools(SignatureFormat):
    name = "build-errors"
    reads = "Gradle, Maven, cargo, Go, npm, tsc, ninja and pytest, as the reason for an exit"
    checked_against = "its examples"
    signatures = (
        Signature(Kind.EXIT_CODE, "e: file:", r"^e: file:", "e: file:///src/Fit.kt:12:5 Type mismatch", *_BUILD),
        Signature(Kind.EXIT_CODE, "Execution failed for task", r"^Execution failed for task ", "Execution failed for task ':fit:compileJava'.", *_BUILD),
        Signature(Kind.EXIT_CODE, "FAILURE: Build", r"^FAILURE: Build ", "FAILURE: Build failed with an exception.", *_BUILD),
        Signature(Kind.EXIT_CODE, ".java:", r"\.java:(?:\d+: error: |\[\d+,\d+\] )", "src/Fit.java:12: error: cannot find symbol", *_BUILD),
        Signature(Kind.EXIT_CODE, "Failed to execute goal", r"^\[ERROR\] Failed to execute goal", "[ERROR] Failed to execute goal on project fit: Could not resolve dependencies", *_BUILD),
        Signature(Kind.EXIT_CODE, "error[E", r"^error\[E\d{4}\]: ", "error[E0308]: mismatched types", *_BUILD),
        Signature(Kind.EXIT_CODE, " error TS", r" error TS\d+: ", "src/fit.ts(12,5): error TS2322: Type 'string' is not assignable to type 'number'.", *_BUILD),
        Signature(Kind.EXIT_CODE, " error CS", r": error CS\d+: ", "Fit.cs(12,5): error CS0103: The name 'rows' does not exist", *_BUILD),
        Signature(Kind.EXIT_CODE, "npm ERR! ", r"^npm ERR! (?!code|errno|syscall|path|A complete log)\w", "npm ERR! Missing script: fit", *_BUILD),
        Signature(Kind.EXIT_CODE, "npm error ", r"^npm error (?!code|errno|syscall|path|A complete log)\w", "npm error Missing script: fit", *_BUILD),
        Signature(Kind.EXIT_CODE, "undefined reference to", r"undefined reference to ", "fit.cc:(.text+0x1a): undefined reference to `step()'", *_BUILD),
        Signature(Kind.EXIT_CODE, ".go:", r"^\S+\.go:\d+:\d+: ", "fit/step.go:12:5: undefined: rows", *_BUILD),
        Signature(Kind.EXIT_CODE, "--- FAIL: ", r"^--- FAIL: ", "--- FAIL: TestFit (0.01s)", *_TEST),
        Signature(Kind.EXIT_CODE, "FAILED ", r"^FAILED \S+\.py::", "FAILED tests/test_fit.py::test_step - assert 1 == 2", *_TEST),
    )  # fmt: skip


class OtherTools(Format):
    name = "step-errors"
    reads = "any other tool's error, just above the exit of a GitHub Actions step"
    checked_against = "its examples"
    literals = (_STEP_FAILED, _COMMAND_FAILED)
    claims = False
    looks_past_blanks = True
    examples = (
        Example(
            f"fit.py:3: error: Name 'rows' is not defined\nFound 1 error\n{_STEP_FAILED} 1.",
            {"cause": {"kind": "exit_code", "line": 1}},
            also=("errors", "github-actions"),
        ),
        Example(
            "Bundling failed\n" + "    at load (main.js:4:1)\n" * 12 + f"{_STEP_FAILED} 1.",
            {"cause": {"line": 1}},
            also=("errors", "github-actions"),
        ),
    )

    def __init__(self) -> None:
        self._blame: Line | None = None

    def parse(self, line: Line) -> Iterator[Event]:
        if not line.text.startswith(self.literals):
            return
        yield LOOK_BACK
        blame, self._blame = self._blame, None
        if blame:
            hint = (Role.HINT, ProcessState.CAUGHT)
            yield Failed(Kind.EXIT_CODE, blame.text, None, *hint, place=blame.place)

    def look_back(self, above: Iterator[Line]) -> None:
        said = (line for line in above if not _A_FRAME.match(line.text))
        self._blame = last_words.first_blame_in(list(islice(said, last_words.LINES)))
