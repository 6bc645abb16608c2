"""Running totals of the work that a job does. Two of them, subtracted, show if it went on."""

from enum import IntEnum, auto

from msgspec import Struct

from jobwatch.model import caps
from jobwatch.model.place import Place

Position = tuple[float, float]
"""An epoch and a count."""


class Task(IntEnum):
    TRAINING = auto()
    QUANTIZING = auto()
    SERVING = auto()
    FETCHING = auto()
    BAR = auto()


def rank_bit(rank: int | None) -> int:
    """Sets of ranks are integers, so that thousands of them cost a few hundred bytes."""
    return 1 << rank if rank is not None and 0 <= rank < caps.RANKS else 0


class WorkDone(Struct, gc=False):
    number: int
    task: Task
    place: Place
    """Where it last moved."""
    label: str = ""
    unit: str = ""
    total: float | None = None
    position: Position = (0, 0)
    reports: int = 0
    """Lines that told of a further step. These may have waited in a buffer."""
    drawn: float = 0
    """Counts that a bar gained. Bars go to standard error, which holds nothing back."""
    seconds: float = 0
    restarts: int = 0
    clock: float | None = None

    @property
    def weight(self) -> tuple[float, int]:
        """Of too many bars, the briefest and oldest is forgotten."""
        return self.seconds, self.place.offset

    def move_to(self, position: Position, clock: float | None, place: Place) -> None:
        if clock is None:  # such as a Trainer's dict between two frames
            clock = self.clock
        elif self.clock is not None and clock > self.clock:
            self.seconds += clock - self.clock
        self.position, self.clock, self.place = position, clock, place


class Crew(Struct):
    """The ranks that report one work. One is followed, so that their number changes no total."""

    ranks: int = 0
    lead: int = caps.RANKS

    def is_led_by(self, rank: int) -> bool:
        bit = rank_bit(rank)
        if self.ranks and self.ranks & bit and rank >= self.lead:
            return rank == self.lead
        first, self.lead = not self.ranks, rank
        self.ranks |= bit
        return first
