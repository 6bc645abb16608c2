"""What a search or a filter looks for."""

from collections.abc import Callable
from dataclasses import dataclass, field

from jobwatch import lazy_re as re
from jobwatch.model.place import Origin
from jobwatch.parsers.escapes import decode, plain
from jobwatch.parsers.framing import unwrap

_ERROR = (
    r"Traceback \(most|(?:Error|Exception)(?::|$)|\bERROR\b|\bfatal: |\[error\]"
    r"|\berror: (?! *-?\d+(?:\.\d|e-))"  # with a decimal, it is a quantizer's measure
    r"|\b(?:FATAL|CRITICAL|FAILED|CANCELLED|Killed)\b|Segmentation fault|\bE\d{3,4} \d\d:"
)
_WARNING = r"Warning\b|\bWARN|\bwarning: |\[warning\]|\bW\d{3,4} \d\d:"
_LEVELS = {
    "error": re.compile(_ERROR, re.MULTILINE),
    "warning": re.compile(f"{_ERROR}|{_WARNING}", re.MULTILINE),
}
_TERM = re.compile(r"(?:^| )(?:rank:(?P<rank>\d{1,9})|level:(?P<level>error|warn)(?:ing)?)(?= |$)")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")

RankOf = Callable[[Origin], int | None]


@dataclass(frozen=True)
class Query:
    """Text, in any case unless it has a capital, and the terms `rank:3` and `level:error`."""

    typed: str
    words: str = ""
    rank: int | None = None
    level: str | None = None
    rank_of: RankOf | None = field(default=None, compare=False)
    """Knows what one line cannot show: whether a task's number is a rank."""

    @classmethod
    def parse(cls, typed: str, rank_of: RankOf | None = None) -> "Query":
        rank = level = None
        for term in _TERM.finditer(typed):
            if term["rank"]:
                rank = int(term["rank"])
            else:
                level = "error" if term["level"] == "error" else "warning"
        words = typed if rank is None and level is None else _TERM.sub("", typed).strip()
        return cls(typed, words, rank, level, rank_of)

    @property
    def exact_case(self) -> bool:
        return self.words != self.words.lower()

    def may_match(self, block: bytes) -> bool:
        """A quick look at many lines. It is never wrong when it says no."""
        if b"\x1b" in block:
            block = _COLOUR.sub(b"", block)
        longest = max(re.findall(r"[!-~]+", self.words), key=len, default="").encode()
        if longest not in (block if self.exact_case else block.lower()):
            return False
        return not self.level or bool(
            _LEVELS[self.level].search(block.decode("latin-1").replace("\r", "\n"))
        )

    def matches(self, raw: bytes) -> bool:
        shown = plain(decode(raw))
        if self.words not in (shown if self.exact_case else shown.lower()):
            return False
        if self.level and not _LEVELS[self.level].search(shown):
            return False
        if self.rank is None:
            return True
        origin = unwrap(raw)[1]
        return self.rank == (self.rank_of(origin) if self.rank_of else origin.rank)


ERRORS = Query.parse("level:error")
