"""Settings as any script dumps them: on one line, or in a block under a heading."""

from collections.abc import Iterator

from msgspec import Struct, field

from jobwatch import lazy_re as re
from jobwatch.model.place import Place
from jobwatch.model.section import Event
from jobwatch.model.settings import SettingsStated
from jobwatch.parsers.format import CLAIMED, KEEP_READING, LOOK_BACK, Format
from jobwatch.parsers.formats.settings import vocabulary as words
from jobwatch.parsers.formats.settings.dumps_examples import EXAMPLES
from jobwatch.parsers.formats.settings.nesting import KEY, OPENING, Nest
from jobwatch.parsers.formats.settings.rows import Outline, Row, row_of
from jobwatch.parsers.line import Line
from jobwatch.repeats import repeated_nearby

_START = re.compile(rf"(?<![\w.])(?:(?P<opening>{OPENING})|(?=[A-Za-z_][\w.]{{0,120}}+=[^= ]))")
# Far quicker to search for, and in the first or second word of every start.
_SIGN_OF_PAIRS = re.compile(rf"=(?<=[\w.]=)[^= ]|\( *+(?:{KEY}|$)|\(\{{|\{{")
_OPENING = re.compile(OPENING)
# lm-eval's `hf (pretrained=...)`, and what `print(f"{server_args=}")` gives.
_CALLED = re.compile(
    r"[\w-]{1,40} \((?=\w+=.*\), gen_kwargs: |pretrained=)|\w{1,40}=(?:Namespace|\w+(?:Args|Config))\("
)
_LM_EVAL = "), gen_kwargs: "
_TREE = re.compile(r"[│ ]*+[├└]── |(?:│ *+)++")
_TABLE_HEADING = re.compile(
    r"(?i)[|│┃ ]*+(?:(?:hyper-?)?parameter|argument|setting|option)[|│┃ ]++value\W*"
)
_PAIRS = re.compile(rf"{KEY} ?[^,|]{{1,200}}+[,|] ?{KEY}")
_OF_SETTINGS = re.compile(r"Namespace|[a-zA-Z](?:Config|Arguments|Args|Options|Settings)\b")
_CODE = re.compile(r"\([^)]*$|[\"`]|^(?:return|def|class|if|raise|assert|\+|#)\W|\w = $")
_RULE = re.compile(r"[-=+*_#~|:─-╿ ]+|#.*")
_WORD = re.compile(r"[^\s=*#:-]+")
_NO_HEADING = re.compile(r"(?i)\d[\d,.]{2}|\bend\b|positional|optional|^options:|not |unused|sav")
_ENDS_IN_A_COLON = re.compile(r":\W*$")
_SET_OFF = re.compile(r".*+(?<=[-=*#~─━<]{2})|\[[^\]]++\]")
_NO_ROW = ("Warning", "Error", "Exception", "WARNING", "ERROR", " version")
_CALL = re.compile(r"\.(?<=\w\.)\w++\(")
_PROSE = re.compile(r" (?<=\S )(?:\S++ ){5}")
_COLUMNS = re.compile(r"(?i)values?")
_TAG = re.compile(
    r"Overriding: |(?i:\[(?:config|cfg|args|hparams|settings)\] ++)(?=\S++$|\w++ ?[:=] \S++$)"
)
_NEXT_COLUMN = re.compile(r"(?<=\S) {2,}+(?=[A-Za-z][\w ]{0,40}+: )")
_LONGEST_LEAD = 160
_MOST_HEADING_WORDS = 7
_MOST_HELD = 200
_MOST_WRITERS = 8
_SURE_ROWS = 3
# A long list of arguments may have an `iou=0.7`.
_PAIRS_FOR_A_REPORT = 10
# Blank lines, or lines that other formats took; with several writers, the others' lines too.
_GAP, _GAP_AMONG_WRITERS = 4, 1_000


class _Block(Struct, gc=False):
    last_line: int
    believed: bool
    nest: Nest | None = None
    outline: Outline | None = None
    held: list[SettingsStated] = field(default_factory=list)
    usual: int = 0
    """How many of its names only a setting has."""
    has_result: bool = False
    """Its last line has."""

    def is_stale(self, place: Place) -> bool:
        return place.line - self.last_line > (_GAP_AMONG_WRITERS if place.origin.label else _GAP)

    def said(self, values: dict[str, str], place: Place) -> list[SettingsStated]:
        """Without a heading, rows are held back until their names show what they are."""
        self.has_result = any(map(words.is_a_result, values, values.values()))
        if self.has_result:
            values = {n: value for n, value in values.items() if not words.is_a_result(n, value)}
        if not values:
            return []
        if self.believed:
            return [SettingsStated(values)]
        del self.held[:-_MOST_HELD]
        self.held.append(SettingsStated(values, place=place))
        self.usual += sum(map(words.is_usual, values))
        if self.usual > 1 and sum(len(each.values) for each in self.held) >= _SURE_ROWS:
            return self.believe()
        return []

    def believe(self) -> list[SettingsStated]:
        held, self.believed, self.held = self.held, True, []
        return held


class Dumps(Format):
    name = "settings"
    reads = "`Namespace(...)`, dicts, JSON, YAML, `name = value` and `name .... value`"
    checked_against = "real output"
    literals = (*words.HEADING_LITERALS, *words.NAME_LITERALS, " ....", "{\n", "{'", ":\n")
    literals_decide = True
    general = True
    claims = False  # only a line that is surely part of a dump
    examples = EXAMPLES

    def __init__(self) -> None:
        self._blocks: dict[str, _Block] = {}
        """By writer. Ranks dump the same, so it is enough to follow a few."""
        self._headless: tuple[_Block, str, int] | None = None
        """While looking back: the block that this row, with this indent, has opened."""

    def look_back(self, above: Iterator[Line]) -> None:
        """Only a usual name calls attention to a dump, and it may stand in the middle of it."""
        assert self._headless
        (block, text, indent), self._headless = self._headless, None
        first = row_of(text)
        for line in above:
            row = row_of(own := line.message.lstrip())
            if not (row and first and row.value and len(line.message) - len(own) == indent):
                return
            if not _is_like(row, first) or words.is_a_report(row.name, row.value):
                return
            block.held.insert(0, SettingsStated({row.name: row.value}, place=line.place))

    def parse(self, line: Line) -> Iterator[Event]:
        place, message, writer = line.place, line.message, line.place.origin.label
        if not message.isascii() and ("│" in message or "──" in message):
            message = _without_tree(message)
        message = message.removeprefix("wandb: ")
        text = message.lstrip()
        indent = len(message) - len(text)
        block, said = self._blocks.pop(writer, None), None
        if block and not block.is_stale(place):
            said = _continue(block, text, indent, place)
        if said is None:
            block, said = _open(text, indent, place)
            if block and not block.believed and block.outline and block.outline.count:
                self._headless = block, text, indent
                yield LOOK_BACK
        if said:
            yield from said
            if not (said[0].in_passing or (block and block.has_result)):  # such a one comes alone
                yield CLAIMED
        if block and (block.outline or (block.nest and block.nest.path)):
            blocks = self._blocks
            if len(blocks) == _MOST_WRITERS:
                blocks = {name: each for name, each in blocks.items() if not each.is_stale(place)}
            if len(blocks) < _MOST_WRITERS:
                block.last_line, blocks[writer] = place.line, block
                yield KEEP_READING
            self._blocks = blocks


def _is_like(row: Row, other: Row) -> bool:
    """`Loading: the weights` is a message that happens to stand above `lr: 0.1`."""
    spelled_alike = row.name[0].isupper() == other.name[0].isupper()
    spelled_alike &= " " not in row.name or row.name[0].isupper()
    is_message = row.name.endswith(_NO_ROW) or _is_code_or_prose(row.value)
    return row.joint == other.joint and spelled_alike and not is_message


@repeated_nearby
def _is_code_or_prose(value: str) -> bool:
    return bool(("(" in value and _CALL.search(value)) or (" " in value and _PROSE.search(value)))


def _without_tree(text: str) -> str:
    """Rich draws a configuration as a tree, whose branches are the headings."""
    branch = _TREE.match(text)
    if branch is None or (text.endswith("│") and text.strip("│ ")):
        return text
    rest = text[branch.end() :]
    return " " * branch.end() + (
        f"{rest}:" if rest.isidentifier() and branch.end() < 5 else rest or "│"
    )


def _open(text: str, indent: int, place: Place) -> tuple[_Block | None, list[SettingsStated]]:
    tag = _TAG.match(text)
    if tag and not _PAIRS.search(text) and (row := row_of(text[tag.end() :])) and row.value:
        return None, [SettingsStated({row.name: row.value})]
    if (start := _start_of_pairs(text, indent)) is not None:
        at, bracketed, believed = start
        block = _Block(place.line, believed, nest := Nest())
        values = nest.read(text[at:]) or {}
        if _LM_EVAL in text:  # its own options follow the model's bracket
            values |= Nest().read(text[text.index(_LM_EVAL) + 1 :]) or {}
        if not bracketed:
            block.nest = None
            block.believed &= len(values) > 1
            if "," not in text and "'" not in text:  # `bits=4 damp=0.1 on one GPU`
                values = {name: value.partition(" ")[0] for name, value in values.items()}
        reports = map(words.is_a_report, values, values.values())
        if not block.believed and sum(reports) * _PAIRS_FOR_A_REPORT > len(values):
            return None, []
        if (said := block.said(values, place)) or bracketed:
            return block, said
    if _is_heading(text) or _TABLE_HEADING.fullmatch(text):
        return _Block(place.line, believed=True, outline=Outline()), []
    row = row_of(text)
    if row and (
        row.joint == "." or words.is_usual(row.name) or (not row.value and " " not in text)
    ):
        block = _Block(place.line, believed=False, outline=(outline := Outline()))
        return block, _take(block, outline, row, indent, place) or []
    return None, []


@repeated_nearby
def _start_of_pairs(text: str, indent: int) -> tuple[int, bool, bool] | None:
    """Where they begin, whether a bracket opens them, and whether the words before vouch for them."""
    if "(" in text and (called := _CALLED.match(text)):
        return called.end(), True, True
    found = None
    if sign := _SIGN_OF_PAIRS.search(text, 0, 2 * _LONGEST_LEAD):
        word = text.rfind(" ", 0, max(sign.start() - 1, 0)) + 1
        found = _START.search(text, word, 2 * _LONGEST_LEAD)
    at, opening = (found.end(), found["opening"] or "") if found else (0, "")
    lead = text[: found.start()] if found else ""
    if not found:
        head, _, rest = text.partition(": ")
        if not (rest and _PAIRS.match(rest) and words.HEADING.search(head)):
            return (0, False, False) if _PAIRS.match(text) else None
        lead, at = head, len(head) + 2
    if len(lead) > _LONGEST_LEAD or (indent > 1 and "(" in opening):
        return None
    if _CODE.search(lead) and not (lead.endswith(" = ") and opening.startswith(("Namespace", "{"))):
        return None
    named = _OF_SETTINGS.search(opening) or words.HEADING.search(" ".join(lead.split()[-3:]))
    return at, bool(opening), bool(named)


def _is_heading(text: str) -> bool:
    """`Hyperparameters:` or `==== Training configuration ====`, but no sentence about them."""
    if len(text) > _LONGEST_LEAD:
        return False
    if not text[-1:].isalnum() and (_ENDS_IN_A_COLON.search(text) or _SET_OFF.fullmatch(text)):
        most_words = _MOST_HEADING_WORDS
    elif text.replace(" ", "").isalpha():
        most_words = 2
    else:
        return False
    named = words.HEADING.search(text) and not _NO_HEADING.search(text)
    return bool(named) and len(_WORD.findall(text)) <= most_words


def _continue(block: _Block, text: str, indent: int, place: Place) -> list[SettingsStated] | None:
    """None if the line is no part of the block."""
    outline = block.outline
    if block.nest and block.nest.path:
        values = block.nest.read(text)
        return None if values is None else block.said(values, place)
    if outline is None:
        return None
    if not outline.count and (opening := _OPENING.match(text)):
        block.nest, block.outline = Nest(), None
        return block.said(block.nest.read(text[opening.end() :]) or {}, place)
    if not text[:1].isalnum() and _RULE.fullmatch(text):
        closes = outline.count and not text.startswith(("# ", "|", "+", "├", "│"))
        return None if closes else []
    row = row_of(text)
    if row and not block.believed and words.HEADING.fullmatch(row.name) and _PAIRS.match(row.value):
        return [*block.believe(), SettingsStated(Nest().read(row.value) or {})]
    if not outline.count and (
        row is None or (_PAIRS.match(text) and not _OPENING.match(row.value))
    ):
        block.outline, values = None, Nest().read(text) or {}
        return block.said(values, place) if len(values) > 1 else None
    if row is None:
        items = outline.take_item(text)
        return None if items is None else block.said(items, place)
    return _take(block, outline, row, indent, place)


def _take(
    block: _Block, outline: Outline, row: Row, indent: int, place: Place
) -> list[SettingsStated] | None:
    if not outline.count and row.joint not in ":=" and _COLUMNS.fullmatch(row.value):
        return []
    # Inside a long dump, `epoch: 10` is a setting.
    amid_a_dump = block.believed and (indent > 0 or row.joint == ".")
    if not outline.fits(row, indent) or (
        not amid_a_dump and words.is_a_report(row.name, row.value)
    ):
        return None
    if row.name.endswith(_NO_ROW) or row.value.startswith(
        ("[NO]", "[YES]")
    ):  # DeepSpeed's self-test
        return None
    if not block.believed and _is_code_or_prose(row.value):
        return None
    name = outline.take(row, indent)
    if ("(" in row.value or "{" in row.value) and (opening := _OPENING.match(row.value)):
        block.nest = Nest([f"{name}."])
        return block.said(block.nest.read(row.value[opening.end() :]) or {}, place)
    if not row.value:
        return []
    values = {name: row.value}
    if "  " in row.value:
        values[name], *columns = _NEXT_COLUMN.split(row.value)
        values |= {each.name: each.value for each in map(row_of, columns) if each}
    said = block.said(values, place)
    if block.believed:
        return said
    if row.joint == "." and outline.count >= _SURE_ROWS:
        return block.believe()
    if row.joint in ":=" and " " not in row.value and words.is_usual(name):
        return [SettingsStated({name: row.value}, in_passing=True)]
    return said
