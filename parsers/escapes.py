"""Decodes a line and takes terminal escapes off it."""

import codecs

from jobwatch import lazy_re as re
from jobwatch.inert import inert

TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")
_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,2}[@-~]|[\]P^_X][^\x07\x1b]*+(?:\x07|\x1b\\)?|[ -/]{0,2}[0-~])"
)
_USUAL_ESCAPE = re.compile(r"\x1b\[[0-?]{0,64}+[@-FH-~]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Web pages and some loggers drop the ESC byte or spell it out.
# `[m`, `[K` and `[A` also begin ordinary words in brackets.
_CODE = r"[0-9]{1,3}+m|\d{1,3}+(?:;\d{1,3}+){0,10}+m|\?25[hl]|[012]K|\dA|[mKA](?![^\W\d_])"
_LOST_ESC = re.compile(rf"\[(?={_CODE})")
_BARE_CODE = re.compile(rf"\[(?:{_CODE})")
_SIGN_OF_LOST_ESC = re.compile(
    r"\[[03?2KA](?:(?<=0)0?m|(?<=3)9m|25[hl]|(?<=[02])K|(?<=K)\b|(?<=A)$)"
)
_SPELLED_ESC = ("␛[", "^[[", "ESC[", "\ufffd[", "#033[")


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


codecs.register_error("jobwatch.latin-1", _as_latin_1)


def decode(raw: bytes, in_colour: bool = True) -> str:
    """UTF-8, with stray bytes read as Latin-1 and lost ESC bytes put back, if they will matter."""
    try:
        text = raw.decode()
    except UnicodeDecodeError:  # naming a handler costs more than decoding a line does
        text = raw.decode("utf-8", "jobwatch.latin-1")
    if "[" in text and "\x1b" not in text and _SIGN_OF_LOST_ESC.search(text):
        for spelled in _SPELLED_ESC:
            if spelled in text:
                text = text.replace(spelled, "[")
        if in_colour or "[A" in text:
            return _LOST_ESC.sub("\x1b[", text)
        return _BARE_CODE.sub("", text)
    return text


def plain(text: str) -> str:
    """`text` without escapes and other controls. A tab or a no-break space becomes a space."""
    if (bare := _USUAL_ESCAPE.sub("", text)).isprintable():
        return bare
    # What is drawn over a row must not run into what was there.
    drawings = TO_FIRST_COLUMN.split(text)
    if len(drawings) == 1:
        text = _ESCAPE.sub("", text)
    else:
        text = " ".join(filter(None, [_ESCAPE.sub("", each) for each in drawings]))
    return inert(text.replace("\xa0", " "))


def coloured(text: str) -> list[str]:
    """`text` cut into inert pieces and, between them, colour codes; other escapes are gone."""
    pieces, at = [""], 0
    for escape in _ESCAPE.finditer(text):
        pieces[-1] += inert(text[at : escape.start()])
        if _COLOUR.fullmatch(escape[0]):
            pieces += [escape[0], ""]
        at = escape.end()
    pieces[-1] += inert(text[at:])
    return pieces
