"""Finds an error, a time, bits and sizes among a line's numbers, by their labels and units."""

import math
from functools import lru_cache
from typing import NamedTuple

from jobwatch import lazy_re as re
from jobwatch.model.quantization import Figures
from jobwatch.parsers.formats.quantizers.any_script import vocabulary as words
from jobwatch.parsers.values import CLOCK, NUMBER, clock_seconds, to_bytes

_NUMBER = re.compile(
    rf"(?=[-+.\dnNiI])(?<![A-Za-z\d_.])"
    rf"(0:\d\d:\d\d\.\d{{1,9}}|{CLOCK}(?![\d.])|\d{{1,3}}(?:,\d{{3}})+\.\d+|{NUMBER})"
)
_MINUTES = re.compile(r"m(?<=\dm)")
_MINUTES_AND_SECONDS = re.compile(r"\b(\d{1,4})m(?:in)? ?(\d\d?)(?:\.\d+)?s\b")
_NORMS = re.compile(r"(?:(?:\|\||‖)[^|‖]{1,30}(?:\|\||‖)[_²^F2]{0,4}(?: ?/ ?)?){1,2}(?= ?[=:])")
_FROM_TO = re.compile(rf" (?:[a-z]{{2,9}}ed )?from ({NUMBER}) to ")
_CAMEL = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]{2})")
_SIZES = re.compile(r"(\d[\d.]{0,20} ?[KMG]i?B) *(?:->|→) *(\d[\d.]{0,20} ?[KMG]i?B)")
_UNIT = re.compile(
    r" ?(?:(ms|s|secs?|seconds?|mins?|minutes?|h|hours?|bits?|bpw)(?![\w/:=])|(秒|%))"
)
_SECONDS = {"ms": 0.001, "s": 1, "秒": 1, "m": 60, "h": 3600}
_FIELD_START = re.compile(r".*[|,;，]")
_COPULA = re.compile(r" (?:is|was|of) $")
_GOES_ON_TO_A_VALUE = re.compile(r"(?: [a-z]++)? ?[:=]")
_ERROR = re.compile(words.ERROR)
_KINDS = (
    ("left", re.compile(words.TIME_LEFT)),
    ("part", re.compile(words.PART_TIME)),
    ("seconds", re.compile(words.TIME)),
    ("other", re.compile(words.OTHER_ERROR)),
    ("error", _ERROR),
    ("bits", re.compile(words.BITS)),
)
_RIVAL = re.compile(words.RIVAL_ERROR)
_SO_FAR = re.compile(words.TIME_SO_FAR)
_LEFT = re.compile(" ?(?:left|remaining)")
_IN_MILLISECONDS = re.compile(r"[_(]ms\b")
_LABEL_WORDS = 3
_MOST_BITS = 32


class Numbers(NamedTuple):
    figures: Figures
    so_far: float | None
    """The seconds of the whole run."""
    not_a_number: str | None
    """The label of a NaN that is not the error."""
    labels: str
    """What tells this kind of line from another."""


def numbers_in(text: str) -> Numbers:
    if _MINUTES.search(text):
        text = _MINUTES_AND_SECONDS.sub(lambda took: f"{int(took[1]) * 60 + int(took[2])}s", text)
    plain = _NORMS.sub("error", text) if "||" in text or "‖" in text else text
    parts = _NUMBER.split(_FROM_TO.sub(r": \1 -> ", plain) if "from " in plain else plain)
    found: dict[str, list[float]] = {}
    kind, label, unit, not_a_number = "", "", 0, None
    for before, number, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        if ":" in number and not number.startswith("0"):  # the time of day
            continue
        value = _seconds(number) if ":" in number else float(number.replace(",", ""))
        if before.strip() in ("->", "→", "=>") and kind in found:  # before and after
            found[kind][-1] = value
            continue
        compared = kind == "other" and bool(_ERROR.search(label))
        kind, factor, label, unit = _meaning(before[unit:][-60:], after[:20].lower())
        if compared and label == "after":  # `MSE before=0.5 after=0.25`
            kind = "error"
        found.setdefault(kind, []).append(value * factor)
        if math.isnan(value) and kind not in ("error", "rival") and label:
            is_a_word = before[-1:] == " " and before[-2:-1].isalpha()  # `number of nan steps: 0`
            if not (is_a_word and _GOES_ON_TO_A_VALUE.match(after)):
                not_a_number = label
    times, bits = found.get("seconds", []), found.get("bits", [])
    so_far = found.get("so far", [])
    # Beside an estimate, `elapsed` is what it was made from.
    (so_far if "left" in found or times else times).extend(found.get("elapsed", []))
    if not (times or "left" in found) and "total" in found:  # of the layer's parts, or of the run
        times = found["total"]
    so_far += found.get("total", [])
    sizes = _SIZES.search(text) if "B" in text else None
    figures = Figures(
        bytes_before=sizes and to_bytes(sizes[1]),
        bytes_after=sizes and to_bytes(sizes[2]),
        bits=bits[-1] if bits and 0 < bits[-1] <= _MOST_BITS else None,
        error=next(iter(found.get("error") or found.get("rival", [])), None),
        seconds=times[-1] if times else None,
    )
    return Numbers(figures, so_far[0] if so_far else None, not_a_number, parts[0][-40:])


def _seconds(clock: str) -> float:
    whole, _, fraction = clock.partition(".")
    return clock_seconds(whole) + float(f"0.{fraction}")


def kind_of(label: str) -> str:
    """`error`, `seconds` or `bits` for the lower-case label of one."""
    return next((kind for kind, pattern in _KINDS if pattern.search(label)), "")


@lru_cache(maxsize=1024)
def _meaning(before: str, after: str) -> tuple[str, float, str, int]:
    """For the number between two texts: its kind, a factor, its label, and its unit's length."""
    field = _FIELD_START.sub("", _CAMEL.sub(" ", before).lower()).removesuffix("tensor(")
    field = _COPULA.sub(": ", field)
    assigned = field.rstrip(" '\"").endswith((":", "=", "："))
    label = " ".join(field.strip(" '\"[(:=：").split()[-_LABEL_WORDS if assigned else -2 :])
    kind, united = kind_of(label), _UNIT.match(after)
    last = label.rpartition(" ")[2]
    if not assigned and kind == "error" and not kind_of(last) and last != "increase":
        kind = ""  # `loss iter 0`
    if kind == "error" and _RIVAL.search(label):
        return "rival", 1, label, 0
    unit, length = (united[0].strip(), united.end()) if united else ("", 0)
    if unit.startswith("b"):
        return (kind, 1, label, 0) if kind in ("error", "seconds") else ("bits", 1, label, length)
    if kind == "part":
        return kind, 1, label, length
    if kind == "left" or (unit and _LEFT.match(after, length)):
        return "left", 1, label, length
    if unit == "%" or not (unit or kind == "seconds"):
        return kind if kind == "error" or not unit else "", 1, label, length
    unit = unit or ("ms" if _IN_MILLISECONDS.search(label) else "s")
    kind = "so far" if _SO_FAR.search(label) else "elapsed" if "elapsed" in label else "seconds"
    kind = "total" if last == "total" else kind
    return kind, _SECONDS.get(unit) or _SECONDS[unit[0]], label, length
