"""Reads tqdm's frames. Many producers draw with it, so several formats share this."""

from functools import lru_cache

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.parsers.values import CLOCK, clock_seconds

LITERALS = ("%|", "/s]", "/s,", "?s/it", "<?,", " [00:", *(f"{digit}s/" for digit in range(10)))
"""Every frame holds one of these."""

_COUNT = r"\d{1,15}(?:\.\d{1,18})?[kMGTPE]?"
_CLOCK = r"[0-9]{1,6}+:[0-9][0-9](?::[0-9][0-9]|)"
_FRAME = re.compile(
    rf"""
    (?=\d)(?<![\d./])
    (?: (?:(?P<percent>\d{{1,3}})%(?:\|[^|]{{0,400}}+\|)?\ *+|(?<![^\ |]))
        (?P<done>{_COUNT})/(?P<total>{_COUNT})
      | (?P<count>{_COUNT})(?:/\?|(?P<counted>\ ?[A-Za-z]{{1,20}})) )
    \ +\[
    (?: (?P<elapsed>{CLOCK})(?:<(?P<remaining>{CLOCK}|\?))?,\ *+
        (?:(?P<rate>{_COUNT}|\?)(?P<unit>[^,\]/]{{0,24}}+/[^,\]]{{1,24}}+)|(?=\w++=))
        (?: (?:,\ )?(?P<postfix>(?:[^\[\]]++|\[[^\[\]]*+\]){{0,20}}+)\]
          | ,\ (?P<whole_fields>[^\[\]|]+),[^,\[\]|]*+$ )?    # `ncols` cuts it in mid-figure
      | (?(percent)|(?!)) )                     # a frame that was cut short still has its count
    """,
    re.VERBOSE,
)
# Nearly every frame is alone on its line, whole, and counts items. Those need no search.
_USUAL = re.compile(
    rf"([^\[%]*+)%\|[^|]{{0,400}}+\| *+([0-9]{{1,15}}+)/([0-9]{{1,15}}+)"
    rf" \[({_CLOCK})<({_CLOCK}), *+"
    r"([0-9]{1,15}+\.[0-9]{1,18}+)(?:it/s|(s/it))(?:\]|, ([^\[\]]*+)\])"
)
_ELAPSED = re.compile(rf" \[{CLOCK}")
_SCALE = {"k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18}
_AROUND_A_LABEL = " :|█▉▊▋▌▍▎▏"
_BYTES = ("B", "byte", "iB", "bytes")


class Frame(Struct, frozen=True, gc=False):
    label: str
    done: float
    total: float | None
    unit: str
    elapsed: float | None
    remaining: float | None
    rate: float | None
    postfix: str


@lru_cache(maxsize=caps.LINES_AT_A_TIME)
def frames(text: str) -> tuple[Frame, ...]:
    """The frames in a line. There are several where the CRs were lost."""
    if usual := _USUAL.fullmatch(text):
        lead, done, total, elapsed, remaining, rate, inverted, postfix = usual.groups("")
        label, _, percent = lead.rpartition(" ")
        if percent.isdecimal() and len(percent) <= len("100"):
            label = label and label.strip(_AROUND_A_LABEL)[-caps.NAME :]
            spent, left, speed = clock_seconds(elapsed), clock_seconds(remaining), float(rate)
            per_second = (1 / speed if inverted else speed) if speed else None
            return (Frame(label, int(done), int(total), "it", spent, left, per_second, postfix),)
    if "/" not in text or not ("%" in text or _ELAPSED.search(text)):  # the full search is dear
        return ()
    found, start = [], 0
    while match := _FRAME.search(text, start):
        found.append(_frame(text[start : match.start()], match))
        start = match.end()
        if start == len(text):
            break
    return tuple(found)


def _frame(before: str, match: re.Match[str]) -> Frame:
    _, done, total, count, counted, elapsed, remaining, rate, unit, postfix, whole = match.groups()
    per_second = None
    if unit is None:
        unit = counted or "it"
    else:
        inverted = unit.startswith("s/") and unit != "s/s"
        unit = (unit[2:] if inverted else unit[:-2]).strip()
        if rate != "?" and (value := _scaled(rate)):
            per_second = 1 / value if inverted else value
    return Frame(
        before.strip(_AROUND_A_LABEL)[-caps.NAME :],
        _scaled(done or count),
        _scaled(total) if total else None,
        "B" if unit in _BYTES else unit or "it",
        clock_seconds(elapsed) if elapsed else None,
        clock_seconds(remaining) if remaining and remaining != "?" else None,
        per_second,
        postfix or whole or "",
    )


def _scaled(text: str) -> float:
    if text.isdigit():
        return int(text)
    scale = _SCALE.get(text[-1])
    return round(float(text[:-1]) * scale) if scale else float(text)
