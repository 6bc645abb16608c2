"""What a writer says after an error or a closing line: does it go on, or only wind down?"""

from collections.abc import Iterator

from msgspec import Struct, field

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.endings import Failed, Finished, Role, Scope, WentOn
from jobwatch.model.place import Place
from jobwatch.model.section import Event
from jobwatch.parsers.line import Line
from jobwatch.parsers.outline import whatever_the_digits
from jobwatch.parsers.wording import carries_on

FOLLOWED = frozenset({Failed, Finished})

_NO_SENTENCE = re.compile(r"[\W\d]")  # tables, frames, spinners, samples
_OF_A_TOOL = re.compile(
    r"(?i)wandb|srun|slurm|frame|cuda|for debug|compile with|search for|set the"
)
_CHATTER = re.compile(
    r"""(?x) nccl|error|exception|traceback|fail|warn|shut|clos|clean|exit|kill|terminat|destroy
      | abort|stop|signal|finish|end|done|complet
      | :\s\s | :(?<=\w:)\ \S+$                               # the rows of a report
    """
)
_A_COUNT = re.compile(r"\d%|\d(?:/| of )\d")
_NOT_LETTERS = re.compile(r"[^\s\d/]*+[\d/]\S*+|\W+")
_LINES_TO_SAY_SO = 2
_LINES_WATCHED = 200


@whatever_the_digits
def _shape_of(message: str) -> str:
    if _OF_A_TOOL.match(message) or _CHATTER.search(message.lower()):
        return ""
    return _NOT_LETTERS.sub("", message[: caps.NAME])


class _Watch(Struct):
    after: Place
    lines: int = 0
    shapes: list[str] = field(default_factory=list)


class Aftermath:
    def __init__(self) -> None:
        self.watches: dict[str, dict[str, _Watch]] = {}
        """By writer: its last error, its last logged error and its last finished install."""

    def note(self, event: Event, place: Place) -> None:
        if isinstance(event, Failed):
            what = "hint" if event.role is Role.HINT else "error"
        elif isinstance(event, Finished) and event.scope is Scope.SETUP:
            what = "setup"
        else:
            return
        if place.origin.label in self.watches or len(self.watches) < caps.RANKS:
            self.watches.setdefault(place.origin.label, {})[what] = _Watch(place)

    def read(self, line: Line) -> Iterator[WentOn]:
        watches, message = self.watches[line.place.origin.label], line.message
        words = "" if _NO_SENTENCE.match(message) else _shape_of(message)
        for what, watch in list(watches.items()):
            # To doubt an install's end it is enough that some count moves.
            counts = words and what == "setup" and _A_COUNT.search(message)
            shape = message[: caps.NAME] if counts else words
            watch.lines += 1
            retrying = watch.lines <= _LINES_TO_SAY_SO and carries_on(message)
            if retrying or (shape and shape not in watch.shapes):
                watch.shapes.append(shape)
                yield WentOn(watch.after, len(watch.shapes), retrying)
            at_work = len(watch.shapes) >= WentOn.LINES_OF_WORK
            if retrying or at_work or watch.lines >= _LINES_WATCHED:
                del watches[what]
        if not watches:
            del self.watches[line.place.origin.label]
