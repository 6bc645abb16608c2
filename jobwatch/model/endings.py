"""What a log says about its end: errors, closing lines, and signs that it is not over."""

from enum import Enum, IntEnum, auto
from typing import ClassVar, NamedTuple

from msgspec import Struct

from jobwatch.model.kinds import Kind
from jobwatch.model.place import Place
from jobwatch.model.section import Event


class Role(IntEnum):
    """How much a line explains."""

    HINT = 0
    """Nothing by itself, but it explains an exit that follows: `ERROR: no such dataset`."""
    EXIT = 1
    """That something stopped, but not why: an exit code."""
    SYMPTOM = 2
    """What a failure elsewhere looks like from here: a lost peer."""
    ERROR = 3
    RULING = 4
    """The scheduler's own reason for ending the job."""


class ProcessState(IntEnum):
    """What became of the process that met an error. The worse, the more it takes to survive."""

    CAUGHT = 0
    """It reported the error itself, and may well go on."""
    ESCAPED = 1
    """It most likely ended."""
    DYING = 2
    """It is ending, and may yet flush lines that it printed before the error."""
    DEAD = 3
    """It ended, though a script may start another."""
    KILLED = 4
    """The whole job was ended."""


class GpuMemory(NamedTuple):
    """In bytes, at the moment that an allocation failed."""

    asked: float | None
    free: float | None
    total: float | None


class Failed(Event, frozen=True):
    """An error that ends a job unless the job goes on. `text` is the log's own line."""

    kind: Kind
    text: str
    advice: str | None = None
    role: Role = Role.ERROR
    process: ProcessState = ProcessState.ESCAPED
    rank: int | None = None
    node: str | None = None
    """Given where the line names them; otherwise they are its writer's."""
    frame: str | None = None
    memory: GpuMemory | None = None
    place: Place | None = None
    """Where `text` stands, if that is an earlier line."""
    revises: Place | None = None
    """An earlier report that this one takes the place of, as it says the same in better words."""
    never_started: bool = False
    """A command could not be run at all."""
    worker: bool = False
    """An elastic launcher tells of its worker. It may start them again, unless it gives up."""
    aside: bool = False
    """It was another thread's or a finalizer's, and ends no process."""
    program: str | None = None
    """The script that an uncaught exception left."""


class WentOn(Event, frozen=True):
    """The writer of an error or a closing line has since said other things."""

    LINES_OF_WORK: ClassVar[int] = 9
    """This many show that it is at work, and not winding down."""

    after: Place
    lines: int
    """How many unlike lines, none of them chatter or teardown."""
    retrying: bool = False
    """It said that it goes on: `retrying in 5s`."""

    @property
    def at_work(self) -> bool:
        return self.lines >= self.LINES_OF_WORK


class Requeued(Event, frozen=True):
    """The scheduler is ending this attempt, and will start another."""

    text: str


class AttemptBegan(Event, frozen=True):
    """The job, or its workers, started afresh: what ended the last attempt no longer counts."""

    text: str


class Superseded(Event, frozen=True):
    """All up to this place turns out to be an earlier job's."""

    through: Place


class Serving(Event, frozen=True):
    """A server is up, or has answered: from here on, silence only means that nobody asks."""


class Began(Event, frozen=True):
    """Some work is starting, so an earlier closing line was not the end."""

    whole_job: bool = False


class RoundBegan(Event, frozen=True):
    """One of a counted number of folds, seeds or trials: `Fold 2/5`."""

    text: str
    more_to_come: bool


class LastTestBegan(Event, frozen=True):
    """The best model is loaded back, or a test is called final: its result ends the work."""


class Scope(Enum):
    """What a closing line is about."""

    SETUP = auto()
    """An install or a download."""
    PART = auto()
    """What a longer work may do on its way: `Evaluation complete`, `Done.`"""
    WINDING_UP = auto()
    """What a program does last, as to give its total time. It closes only work that was seen."""
    WORK = auto()
    JOB = auto()
    TRACKER = auto()
    """An experiment tracker's footer, which follows a crash as well."""


class Finished(Event, frozen=True):
    text: str
    scope: Scope = Scope.WORK
    echoed: bool = False
    """A script may print it whatever became of the command before: `Job finished at 10:11`.

    Otherwise it is an exit status, or a line that its tool prints only when all went well.
    """
    after_bad_news: tuple[str, Place] | None = None
    """The line above an echo that sounds like a program giving up, though no format knows it."""


class Cause(Struct, frozen=True):
    kind: Kind
    text: str
    place: Place | None
    """None when the scheduler or the exit status is the only witness."""
    rank: int | None = None
    node: str | None = None
    advice: str | None = None
    frame: str | None = None
    """The user's own innermost frame: `train.py:41 in step`."""
    memory: GpuMemory | None = None
    other_ranks: int = 0


def kind_of_exit(status: int) -> Kind:
    """What an exit status alone suggests. A signal is negated, or has 128 added; by PBS, 256."""
    signal = -status if status < 0 else status - (256 if status > 256 else 128)
    if signal == 9:
        return Kind.HOST_OOM
    if signal in (4, 7, 8, 11):
        return Kind.SEGFAULT
    return Kind.CANCELLED if signal in (1, 2, 15) else Kind.EXIT_CODE
