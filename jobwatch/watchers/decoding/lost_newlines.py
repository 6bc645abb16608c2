"""Logs whose newlines became spaces, as they do in a web page or an unquoted `$(...)`."""

import re
from collections import Counter
from dataclasses import replace

from jobwatch.model.source_state import SourceState
from jobwatch.watchers.decoding.layer import Mending

_FEWEST_RECORDS = 3
_STAMP = re.compile(
    r"(?<![^ ])\[?(?:20\d\d[-/]\d\d[-/]\d\d[T _:]|\d\d/\d\d/20\d\d )\d\d:\d\d:\d\d[.,]?"
)
# After these words a number and a colon are part of the sentence.
_COUNTED = ("epoch", "step", "iter", "iteration", "batch", "layer", "rank", "gpu", "task", "line")
_NOT_COUNTED = "".join(rf"(?<!\b(?i:{word}) )" for word in _COUNTED)
_LABEL = re.compile(rf"(?<![^ ])(?=(\d{{1,4}}): ){_NOT_COUNTED}")


class LostNewlines(Mending):
    """Puts a newline back before each timestamp or `srun` label. The variant is their pattern."""

    @staticmethod
    def detect(head: bytes) -> str | None:
        head = head.strip(b"\r\n")
        if b"\n" in head:
            return None
        # A bar that redraws repeats its label too, but only once between two CRs.
        text = max(head.split(b"\r"), key=len).removeprefix(b"\xef\xbb\xbf").decode("latin-1")
        found = {prefix: _starts(prefix, text) for prefix in (_stamp(text), _label(text)) if prefix}
        # Of two stacked prefixes, the outer is on no fewer lines, and comes first.
        best = max(found, key=lambda it: (len(found[it]), -found[it][0]), default=None)
        return best if best and len(found[best]) >= _FEWEST_RECORDS else None

    def mend(self, data: bytes) -> bytes:
        return re.sub(f" {self.variant}".encode(), b"\n", data)

    def advance(self, below: SourceState) -> SourceState:
        return replace(super().advance(below), one_line=True)


def _starts(prefix: str, text: str) -> list[int]:
    return [found.start() for found in re.finditer(f"(?<![^ ]){prefix}", text)]


def _stamp(text: str) -> str | None:
    """Only the commonest shape counts: a time in another shape is part of a message."""
    shapes = Counter(re.sub(r"\d", r"\\d", re.escape(stamp)) for stamp in _STAMP.findall(text))
    return f"(?={shapes.most_common(1)[0][0]})" if shapes else None


def _label(text: str) -> str | None:
    found = list(_LABEL.finditer(text))
    recurring = [task for task, count in Counter(it[1] for it in found).items() if count > 1]
    words_before = Counter(text[max(it.start() - 3, 0) : it.start()] for it in found)
    if not recurring or len(words_before) < _FEWEST_RECORDS:
        return None
    return rf"(?=\d{{1,{max(map(len, recurring))}}}:\s){_NOT_COUNTED}"
