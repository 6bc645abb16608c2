"""How the job ended, by the evidence of its text."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from jobwatch.model.place import Place
from jobwatch.model.section import Event, Section

Outcome = Literal["succeeded", "failed", "cancelled", "unfinished"]


class GpuMemory(NamedTuple):
    """In bytes, at the moment that an allocation failed."""

    asked: float | None
    free: float | None
    total: float | None


@dataclass(slots=True)
class Failed(Event):
    """An error that ends a job unless the job goes on. `text` is the log's own line."""

    kind: str
    text: str
    advice: str | None = None


@dataclass(slots=True)
class Finished(Event):
    """A closing line: of one step (`Successfully installed`), or of the whole job."""

    text: str
    whole_job: bool = False


@dataclass(slots=True)
class CheckpointSaved(Event):
    name: str


@dataclass
class Cause:
    kind: str
    text: str
    place: Place | None
    """None when the scheduler or the exit status is the only witness."""
    rank: int | None = None
    node: str | None = None
    advice: str | None = None
    frame: str | None = None
    """The user's own innermost frame: `train.py:41 in step`."""
    other_ranks: int = 0
    memory: GpuMemory | None = None


@dataclass
class Verdict(Section):
    handles = (Failed, Finished, CheckpointSaved)

    outcome: Outcome = "unfinished"
    cause: Cause | None = None
    checkpoint: str | None = None

    def apply(self, event: Failed | Finished | CheckpointSaved, place: Place) -> None:
        if isinstance(event, CheckpointSaved):
            self.checkpoint = event.name
        elif self.cause:
            return
        elif isinstance(event, Finished):
            self.outcome = "succeeded"
        else:
            _, rank, node = place.origin
            self.outcome = "failed"
            self.cause = Cause(event.kind, event.text, place, rank, node, event.advice)
