"""Finds the named numbers in a line's template: its text with the numbers taken out."""

from functools import lru_cache

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.parsers.formats.training.figures.template import NOTHING, SLOT, slot_of

_VALUE = re.compile(
    rf"""
    (?P<value>{SLOT})(?P<scale>[kKMB]\b)?
    (?: \]?\ *+(?:/|of\ |out\ of\ )\ *+\[?(?P<total>{SLOT})(?P<total_scale>[kKM]\b)?
        (?:\ (?P<counted>batches|steps|iters|iterations|epochs)\b)? )?
    (?: (?P<unit>%|[A-Za-z]{{0,12}}+/[A-Za-z/]{{1,16}}+(?![_=])|[A-Za-z]\w{{0,40}}+)
      | \ (?P<spaced_unit>%|m?s|secs?|seconds|mins?|[KMGT]i?B|[A-Za-z]{{1,12}}+/[A-Za-z/]{{1,16}}+)
        (?!\w|\ *+[:=]|\ *+-?{SLOT}) )?
    """,
    re.VERBOSE,
)
_UNIT = re.compile(r"%|[mu]?s|secs?|seconds|m|mins?|h|x|[KMGT]i?[Bb]|G|.*/.*")
_SCALES = {None: 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}
_CONSTRUCTOR = re.compile(r"(?:tensor|Array|array|np\.float\d\d)\(\[?$")
# Between a name and its number: `loss = `, `loss -> `, `loss... `, `loss is: `, `('loss', `.
_JOINT = re.compile(r"""(?:\ (?:is|was))?(?:[:=][:=>\ '"]*+|-++>|→|(?<=[a-z:])['"],)$""")
_DASH = re.compile(r"(?: -++| is| was|(?<=[a-z])\.{2,}+)$")
_BREAK = re.compile(r"""[^\w ()@/%.+^-]| {2}|(?:^| )[-/.+]+ |\. |\.\.|--""")
_PARENTHESIS = re.compile(r"\([^()]*\)")
_LONGEST_LEAD = 120


class Field(Struct, frozen=True, gc=False):
    name: str
    """Empty for a bare number."""
    value: int
    total: int
    """The slot after a `/`, if there is one."""
    unit: str
    factor: float
    """The value's sign and scale."""
    total_factor: float
    assigned: bool
    """A `:` or `=` joins the name to the value."""
    lead: str
    """The text between the field before and this one's name."""


def fields_of(template: str) -> tuple[list[Field], str]:
    """The fields, and the text after the last of them."""
    fields, at = [], 0
    for found in _VALUE.finditer(template):
        before, at = template[at : found.start()][-_LONGEST_LEAD:], found.end()
        unit = found["unit"] or found["spaced_unit"] or ""
        if unit and not _UNIT.fullmatch(unit):  # the start of a hash or a name
            continue
        negative = before.endswith("-") and not before[-2:-1].isalnum() and before[-2:] != "--"
        lead, name, assigned = _name_in(before[:-1] if negative else before)
        if found["counted"]:
            lead, name = lead + name, found["counted"]
        fields.append(
            Field(
                name,
                slot_of(found["value"]),
                slot_of(found["total"]) if found["total"] else NOTHING,
                unit,
                _SCALES[found["scale"]] * (-1 if negative else 1),
                _SCALES[found["total_scale"]],
                assigned,
                lead,
            )
        )
    return fields, template[at:]


@lru_cache(maxsize=256)  # a line with one new name has mostly old ones
def _name_in(before: str) -> tuple[str, str, bool]:
    """Splits the text before a number into a lead and a name, and says if it is assigned."""
    text = _CONSTRUCTOR.sub("", before).rstrip(" '\"[(#+")
    joint = _JOINT.search(text)
    assigned = joint is not None
    text = text[: joint.start()].rstrip(":= '\"") if joint else _DASH.sub("", text)
    # Whole parentheses are part of a name, as in `time (ms)`; a lone one ends it.
    masked = _PARENTHESIS.sub(lambda found: "_" * len(found[0]), text)
    breaks = [found.end() for found in _BREAK.finditer(masked)]
    start = max(*breaks[-1:], masked.rfind("(") + 1, masked.rfind(")") + 1)
    if text[start - 1 : start] == "=":  # `mode=image loss`
        start = max(start, text.find(" ", start))
    name = text[start:].strip(" -./+")
    return (text[:start], name, assigned) if any(map(str.isalpha, name)) else (before, "", assigned)
