"""The kinds of line that a Python traceback is made of."""

from typing import NamedTuple

from jobwatch import lazy_re as re
from jobwatch.repeats import repeated_nearby

HEADER = "Traceback (most recent call last)"
ESCAPED_HEADER = f"{HEADER}:\\n"
CAUSED = "The above exception was the direct cause"
DURING = "During handling of the above exception"

_NAME = r"(?:[A-Za-z_][\w<>]{0,60}+\.){0,12}+"
_ENDINGS = (
    r"Error|Exception|Interrupt|Exit|Timeout|NotFound|Failure|Group|StopIteration|(?<!_)error"
)
_EXCEPTION = re.compile(rf"{_NAME}\w{{0,60}}(?:{_ENDINGS})(?:\(\w{{1,60}}\))?(?::|$)")
# Any class can be raised, but only right after its frames is an odd name taken for one.
_ANY_CLASS = re.compile(rf"{_NAME}_?[A-Z]\w{{1,60}}+(?::(?: |$)|$)|\w{{1,60}}+\.\w{{1,60}}+: ")
_GLUED_EXCEPTION = re.compile(r"(?<=[)^~\]])(?:[a-z_]{1,30}\.){0,6}[A-Z]\w{1,40}Error: ")
_FRAME = re.compile(
    r'File "(?P<path>[^"]{1,1000})", line (?P<number>\d{1,9})(?:, in (?P<function>\S{1,200})|$)'
)
_RICH_FRAME = re.compile(r"(?P<path>\S{1,1000}\.py):(?P<number>\d{1,9}) in (?P<function>\S{1,200})")
_NOT_THE_USERS = re.compile(
    r"(?:site|dist)-packages|/lib(?:64)?/python\d|\\[Ll]ib\\|^<|/bin/[\w-]+$|\.pyx$"
    r"|/torchinductor_|/transformers_modules/"
)


class StackFrame(NamedTuple):
    path: str
    number: str
    function: str | None
    is_the_users: bool

    @property
    def is_outermost(self) -> bool:
        """A traceback ends where its exception is caught, so only an uncaught one gets here."""
        return self.function in ("<module>", "_run_module_as_main", None)

    def __str__(self) -> str:
        where = f"{self.path.rpartition('/')[2]}:{self.number}"
        return f"{where} in {self.function}" if self.function else where


@repeated_nearby
def frame_in(text: str) -> StackFrame | None:
    found = _FRAME.match(text) or (".py:" in text and _RICH_FRAME.match(text))
    if not found:
        return None
    path, number, function = found.groups()
    return StackFrame(path, number, function, not _NOT_THE_USERS.search(path))


@repeated_nearby
def is_exception(text: str) -> bool:
    """Whether `text` is unmistakably an exception's own line."""
    return bool(_EXCEPTION.match(text)) and not text.startswith(("error", "Error", "Exit"))


def exception_after_frames(text: str, *, flush: bool, source: bool) -> str | None:
    """The exception in a line that is `flush` left of the frames, or indented as `source`."""
    if is_exception(text) and (not source or ": " in text):
        return text
    if flush and _ANY_CLASS.match(text) and not text.partition(":")[0].isupper():
        return text
    glued = _GLUED_EXCEPTION.search(text) if "Error: " in text else None
    return text[glued.start() :] if glued else None
