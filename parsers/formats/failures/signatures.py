"""Formats that are a table: each row is a line that one producer prints about a failure."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.model.endings import Failed, ProcessState, Role
from jobwatch.model.kinds import Kind
from jobwatch.model.section import Event
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.glue import unglued
from jobwatch.parsers.line import Line

MORE_TIME = "Ask for more time, or resume from the last checkpoint."
MORE_MEMORY = "This is the host's RAM, not the GPU's: ask for more, or use fewer workers."
PROBABLY_MEMORY = "SIGKILL most often means that the host ran out of memory: ask for more."
FIND_THE_CRASH = (
    "Run with PYTHONFAULTHANDLER=1 to see where, and check that compiled packages match."
)
LOOK_ABOVE = "The log gives no reason: look at the last lines before this, and at stderr."
STOPPED = "Something outside the job stopped it: find out who sent the signal."
RESUBMIT = "The job was not at fault: submit it again, from the last checkpoint."

# A pattern is tried this near its literal: the message may follow any amount of other text.
_NEAR = 400
_END_OF_A_STAMP = re.compile(r"[\w.]{1,60}+\]")


class Signature(Struct, frozen=True, dict=True):
    kind: Kind
    literal: str
    pattern: str
    """Searched for in the line, then behind its logger's prefix. The groups `rank` and `node` are used if it has them."""
    example: str
    advice: str
    role: Role = Role.ERROR
    process: ProcessState = ProcessState.DEAD
    never_started: bool = False

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def read(self, line: Line) -> Failed | None:
        at = line.text.find(self.literal)
        found = self.compiled.search(line.text, max(at - _NEAR, 0), at + _NEAR) if at >= 0 else None
        if found is None:
            logged = at > 0 and line.message != line.text and line.level in (None, "INFO", "ERROR")
            return self.read(Line(line.message, line.place)) if logged else None
        text = line.text[found.start() :] if found.start() > _NEAR else _own_words(line, found)
        named = found.groupdict()
        rank = int(named["rank"]) if named.get("rank") else None
        return Failed(
            *(self.kind, text, self.advice, self.role, self.process, rank, named.get("node")),
            never_started=self.never_started,
        )


def _own_words(line: Line, found: re.Match[str]) -> str:
    """A prefix is kept only where it is whole, and may say who failed."""
    message = line.message
    is_debris = line.level in ("INFO", "DEBUG") or _END_OF_A_STAMP.match(line.text)
    return message if is_debris and found[0] in message else line.text


class SignatureFormat(Format):
    """Takes its literals and examples from its signatures, in addition to any of its own."""

    signatures: ClassVar[tuple[Signature, ...]]
    literals: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()

    def __init_subclass__(cls) -> None:
        cls.literals = (*cls.literals, *dict.fromkeys(each.literal for each in cls.signatures))
        cls.examples = (*map(_example, cls.signatures), *cls.examples)

    def parse(self, line: Line) -> Iterator[Event]:
        if failed := self.recognise(unglued(line)):
            yield failed

    @classmethod
    def recognise(cls, line: Line) -> Failed | None:
        for each in cls.signatures:
            if each.literal in line.text and (failed := each.read(line)):
                return failed
        return None


def _example(signature: Signature) -> Example:
    cause = {"kind": signature.kind, "text": signature.example.strip()}
    if signature.role is Role.HINT and signature.kind is not Kind.CANCELLED:
        return Example(f"{signature.example}\nExit code: 1", {"cause": cause}, also=("shell",))
    return Example(signature.example, {"cause": cause})
