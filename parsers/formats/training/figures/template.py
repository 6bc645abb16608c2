"""A line's text with its numbers taken out, reworded so that each name precedes its number."""

import math
from collections.abc import Sequence

from jobwatch import lazy_re as re
from jobwatch.parsers.formats.training.figures.vocabulary import CHINESE, TRANSLATIONS

# Digits that end a word (`top-1`, `Acc@5`, `layers.3`) belong to it, unless it is a counter.
NUMBER = re.compile(
    r"([0-9](?:(?<![\w@.^].)(?<!(?:op|nk|eu|EU)-.)"
    r"|(?<=(?:poch|[sS]tep|[iI]ter).)|(?<=\b[Ee]p.)|(?<=oss.)(?=\.[0-9]))"
    r"[0-9]{0,17}+(?:,[0-9]{3}(?![0-9])){0,5}+(?:\.[0-9]{1,30}+)?+(?:[eE][-+]?[0-9]{1,3}+)?)"
)

# A slot is an index into these constants, followed by the line's numbers.
CONSTANTS = (None, math.nan, math.inf, -math.inf)
NOTHING, NAN, INF, MINUS_INF, FIRST_NUMBER = range(5)

CLOCK = "elapsed timestamp"
"""The name given to each part of `elapsed 1:02:03`."""

# In a template, one private-use character stands for each slot.
_BASE = 0xF0000
SLOT = "[\U000f0000-\U000fffff]"
_OWN_SLOTS = re.compile(SLOT)
_NOT_FINITE = re.compile(
    r"""(?:(?<=[:=])|(?<=loss)|(?<=norm))([ '"(\[]{0,12}+(?:tensor\()?)(-?(?:nan|inf))(?:inity)?\b""",
    re.IGNORECASE,
)
_ELAPSED_CLOCK = re.compile(rf"(?i)\belapsed(?:[ _]time)?[ :=]{{1,4}}({SLOT}):({SLOT}):({SLOT})")
# In `step/steps: 3/90`, the name has a part for each number.
_NAME_OF_A_TOTAL = re.compile(
    rf"""(?<=[a-z])/(?:(?:max|total|num)_)?(?:steps|iters|epochs)(?=['":=\ ]{{1,4}}{SLOT}/{SLOT})"""
)
_HAN = re.compile("[\u4e00-\u9fff]")
_ORDINALS = {"轮": "epoch", "步": "step", "批": "batch"}
_ORDINAL = re.compile(rf"第 ?({SLOT}(?:/{SLOT})?) ?([轮步批])次?")
_NO_FIGURE = re.compile(
    rf"""
      [?&]\w{{1,40}}+={SLOT}                           # a URL's query
    | INFO(?::[\w.]{{1,60}}+:|[ -]{{1,8}}+(?:[\w.]{{1,60}}+\ -\ )?)(?=\[{SLOT}/)  # names no counter
    | {SLOT}[-/]{SLOT}[-/]{SLOT}                      # a date
    | (?:(?:{SLOT}-|(?:^|(?<=\[)|(?<=INFO\ )){SLOT}/){SLOT}\ )?
      {SLOT}(?::{SLOT}){{1,3}}(?![/\w])               # a time of day, or a duration
    | {SLOT}\ days?\b | {SLOT}(?:[hm]\ ?(?:{SLOT}|\d{{1,2}})){{1,2}}[ms]\b
    | \.(?:py|cpp|cc|go)[: ]{SLOT} | [\w>][.:][\w<>]{{1,40}}+:{SLOT}(?=\]|\ -\ (?![\w/]{{1,60}}+:{SLOT}))  # code
    | (?<=\w)/{SLOT} | {SLOT}\.\d                     # a path, a version
    """,
    re.VERBOSE,
)
# `Loss at step 9: 0.5` is read as `step 9 | Loss: 0.5`.
_COUNTER_WITHIN_NAME = re.compile(
    rf"""
    \b((?:[a-z]{{1,12}}\ ){{0,2}}(?:loss|cost|accuracy))(?:\ \([^()]{{1,40}}\))?
    \ (?:at|after|for|in)\ ((?:step|epoch|iter|iteration|batch)\ ++{SLOT}(?:/{SLOT})?)
    \ *+(?::|=|is)\ *+(-?{SLOT})
    """,
    re.VERBOSE | re.IGNORECASE,
)
# `after 900 steps` is read as `after step 900`. Later in a line, a plural is an amount.
_COUNT_BEFORE_NAME = re.compile(
    rf"""
    (?: ^ | (?<=\|) | (?<=after) | (?P<later>(?<=[,\[(])|(?<=:)(?={SLOT}-)|(?<=\bthe)|(?<=\bat)) )
    \ *+(?:{SLOT}-)?(?P<count>{SLOT})(?:[\ -]?(?:th|st|nd|rd))?\ ?(?:training\ )?
    (?P<name>step|update|iter|iteration|batch|epoch)(?(later)|(?:e?s|\(s\))?)\b
    (?!\ *+[=\[(#]?\ *+{SLOT}|:\ *+{SLOT}|/|\ (?:time|size|per|took|in|completed)\b)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_RANGE_OF_BATCHES = re.compile(rf"(?<=atch \[){SLOT}-")
_RANGE_OF_OVERLAPS = re.compile(rf"(@0?\.50?)[:-]{SLOT}(?=\]?[ :=]{{1,4}}{SLOT})")
_SCORE_AND_PERCENT = re.compile(rf"(?i)(acc(?:uracy)?[:= ]++){SLOT} ?/ ?{SLOT} ?\( ?({SLOT} ?%)\)")
_BRACKETED_WORD = re.compile(r"(?<=[a-z])\[([A-Za-z]{1,12})\]")
_LOSS_AND_ANOTHER = re.compile(rf"(?i)\bloss ?/ ?(\w{{1,20}}+)[:= ]++({SLOT}) ?/ ?({SLOT})")
_TWO_LOSSES = re.compile(
    rf"""
    (?: loss\ ?\(?train\ ?/\ ?(val\w*+|test)\)? | train\ ?/\ ?(val\w*+|test)[\ _]loss )
    [:=\ ]++({SLOT})\ ?/\ ?({SLOT})
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LOSS_IN_PROSE = re.compile(
    rf"""
    (?<=loss)\ (?: (?:so\ far|on\ (?:the\ )?train(?:ing)?\ (?:batch|set))\b
                | \((?:avg|average|mean|last)\b[a-z\ ]{{0,20}}{SLOT}[a-z\ ]{{0,20}}\)(?=:) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# In `accuracy for this epoch is 96`, the number is the accuracy.
_OCCASION = re.compile(
    rf"""
    \ (?:for|in|of|on|at|during|after|over)\ (?:(?:this|that|the|last|current)\ ){{1,2}}
    (?:epoch|step|batch|iteration)\ *+(?:is\ *+:?|was\ *+:?|:|=)(?=\ *+-?{SLOT})
    """,
    re.VERBOSE | re.IGNORECASE,
)


def template_of(texts: Sequence[str]) -> str:
    """The texts that stood between a line's numbers, joined by slots."""
    template = "".join(
        _OWN_SLOTS.sub("", text) + chr(_BASE + FIRST_NUMBER + number)
        for number, text in enumerate(texts)
    )
    template = template[:-1] if all(map(str.isascii, texts)) else _in_english(template[:-1])
    template = _RANGE_OF_OVERLAPS.sub(r"\1-0.95", _NAME_OF_A_TOTAL.sub("", template))
    template = _ELAPSED_CLOCK.sub(rf"| {CLOCK}: \1h {CLOCK}: \2m {CLOCK}: \3s |", template)
    template = _NO_FIGURE.sub(" | ", _NOT_FINITE.sub(_as_slot, template))
    template = _BRACKETED_WORD.sub(r"(\1)", _RANGE_OF_BATCHES.sub("", template))
    template = _SCORE_AND_PERCENT.sub(r"\1\2", template)
    template = _LOSS_IN_PROSE.sub("", template.replace("'s ", " "))
    template = _COUNT_BEFORE_NAME.sub(r" \g<name> \g<count> |", template)
    template = _LOSS_AND_ANOTHER.sub(r"loss: \2 | \1: \3", template)
    template = _TWO_LOSSES.sub(r"| train loss: \3 | \1\2 loss: \4", template)
    return _COUNTER_WITHIN_NAME.sub(r"\2 | \1: \3", _OCCASION.sub(":", template))


def _in_english(template: str) -> str:
    for word, english in TRANSLATIONS.items():
        template = template.replace(word, english).replace(word.capitalize(), english)
    if not _HAN.search(template):
        return template.replace("\N{FULLWIDTH COLON}", ":")
    template = template.replace("\N{FULLWIDTH COLON}", ":").replace("\N{FULLWIDTH COMMA}", ",")
    template = _ORDINAL.sub(lambda found: f"{_ORDINALS[found[2]]} {found[1]} | ", template)
    for word, english in CHINESE.items():
        template = template.replace(word, f"{english} ")
    return template


def _as_slot(found: re.Match[str]) -> str:
    return found[1] + chr(_BASE + {"inf": INF, "-inf": MINUS_INF}.get(found[2].lower(), NAN))


def slot_of(mark: str) -> int:
    return ord(mark) - _BASE
