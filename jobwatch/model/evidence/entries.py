"""What the record of evidence is made of, and what it gives up first when it is full."""

from typing import final

from msgspec import Struct
from msgspec.structs import replace

from jobwatch.model import caps
from jobwatch.model.alerts import alert_key
from jobwatch.model.endings import (
    Began,
    Cause,
    Failed,
    Finished,
    ProcessState,
    Role,
    Scope,
    WentOn,
)
from jobwatch.model.evidence.work_done import Task, WorkDone, rank_bit
from jobwatch.model.place import Place
from jobwatch.model.section import Event
from jobwatch.repeats import repeated_nearby
from jobwatch.secrets import masked

_NOWHERE = Place(0, 0)


class Error(Struct, frozen=True):
    """One error, with all its repeats between two stretches of work."""

    cause: Cause
    role: Role
    process: ProcessState
    place: Place = _NOWHERE
    """Of its last repeat. `cause` has the first."""
    key: str = ""
    ranks: int = 0
    never_started: bool = False
    worker: bool = False
    aside: bool = False
    program: str | None = None
    followed_by: WentOn | None = None

    @classmethod
    def of(cls, event: Failed, place: Place) -> "Error":
        said_at, rank, node = event.place or place, event.rank, event.node
        if event.role not in (Role.EXIT, Role.RULING):  # whose writer is a launcher, not the rank
            rank = said_at.origin.rank if rank is None else rank
            node = node or said_at.origin.node
        text, key = _text_and_key(event.text.strip()[: 2 * caps.TEXT])
        cause = Cause(
            event.kind, text, said_at, rank, node, event.advice, event.frame, event.memory
        )
        return cls(
            *(cause, event.role, event.process, place),
            key=f"{event.kind} {key}",
            ranks=rank_bit(rank),
            never_started=event.never_started,
            worker=event.worker,
            aside=event.aside,
            program=event.program,
        )

    def repeated_by(self, other: "Error") -> "Error":
        process, ranks = max(self.process, other.process), self.ranks | other.ranks
        return replace(self, process=process, ranks=ranks, place=other.place, followed_by=None)


@repeated_nearby
def _text_and_key(said: str) -> tuple[str, str]:
    text = masked(said)[: caps.TEXT]
    return text, alert_key(text)


class Remark(Struct, frozen=True):
    """A line that says that something began or ended."""

    said: Event
    place: Place
    ranks: int = 0
    followed_by: WentOn | None = None

    def is_repeated_by(self, said: Event) -> bool:
        mine = self.said
        if isinstance(mine, Finished) and isinstance(said, Finished):
            return (mine.scope, mine.echoed) == (said.scope, said.echoed)
        return mine == said


@final
class Stretch(Struct):
    """The work that moved between two other entries, as it stood at the end."""

    works: dict[int, WorkDone]

    def add(self, work: WorkDone) -> None:
        works = self.works
        if work.number not in works and len(works) >= caps.KINDS_OF_WORK:
            bars = (each for each in works.values() if each.task is Task.BAR)
            del works[min(bars, key=lambda each: each.weight).number]
        works[work.number] = work


Entry = Error | Remark | Stretch


def thinned(entries: list[Entry]) -> list[Entry]:
    """Without a quarter of the entries: of the older half, the least grave and oldest."""
    older = range(len(entries) // 2)
    told = [at for at in older if not isinstance(entries[at], Stretch)]
    dropped = set(sorted(told, key=lambda at: _gravity(entries[at]))[: len(told) // 2])
    kept: list[Entry] = []
    for at, entry in enumerate(entries):
        if isinstance(entry, Stretch) and kept and isinstance(before := kept[-1], Stretch):
            merged = kept[-1] = Stretch(before.works.copy())
            for work in entry.works.values():
                merged.add(work)
        elif at not in dropped:
            kept.append(entry)
    return kept


def _gravity(entry: Entry) -> int:
    """Whatever can undo an error outlasts it."""
    if isinstance(entry, Error):
        return 0 if entry.role is Role.HINT else 1 + entry.process
    said = entry.said if isinstance(entry, Remark) else None
    slight = isinstance(said, Finished) and said.echoed and said.scope is not Scope.JOB
    return 0 if slight or said == Began() else 2 + ProcessState.KILLED
