"""Results in a table: lm-eval's, Lightning's, scikit-learn's, and a script's own."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.measures import DATASET, SUMS_UP, measure_of, word_pattern
from jobwatch.model.results import Occasion, ResultStated
from jobwatch.model.section import Event
from jobwatch.parsers.examples import states
from jobwatch.parsers.format import CLAIMED, KEEP_READING, LOOK_BACK, Example, Format
from jobwatch.parsers.formats.results.labels import label_of, names_a_model
from jobwatch.parsers.formats.results.literals import DATASETS, MEASURES
from jobwatch.parsers.line import Line
from jobwatch.repeats import repeated_nearby

_WALL = re.compile(r"\||│|┃|║| & ")
_GAP = re.compile(r"  +")
# A tab has become a space by now.
_NARROW = (re.compile(","), re.compile(" +"))
_RULE = re.compile(r"[-=+:|─-╿? ]+")
_FIGURE = re.compile(
    r"\**(-?\d{1,12}(?:\.\d{1,20})?(?:e-\d{1,3})?|nan)( ?%)?(?: ?(?:±|\+/-) ?(\d{1,12}\.\d{1,20}))?\**"
)
_ROLES = {
    "metric": re.compile(r"(?:\w+ )?metrics?"),
    "value": re.compile(r"value|score|result|dataloader 0"),
    "error": re.compile(r"stderr|std"),
    "dataset": re.compile(r"tasks?|groups?|data ?set|benchmark"),
    "variant": re.compile(r"filter|subset"),
    "model": re.compile(r"model|method|name|config(?:uration)?|scheme|variant|quant(?:ization)?"),
}
_OF_A_PROCESS = word_pattern("epochs?|steps?|iter|iteration|layers?|modules?|tensor|block|fold")
_NAMES_A_ROW = re.compile(rf"(?i){_ROLES['model'].pattern}|data_?set|w?bits|sparsity")
_BY_CLASS = word_pattern("class|category|label|support")
_LIGHTNING = "Test metric"
_ARROWS = {"↑": True, "↓": False}
_MOST_COLUMNS = 40


class ResultTables(Format):
    name = "result-tables"
    reads = "tables of results: lm-eval, Lightning's test, scikit-learn's report, your own"
    checked_against = "real output"
    literals = ("Metric", "metric ", *MEASURES, *DATASETS)
    literals_decide = True
    general = True
    claims = False
    examples = (
        Example(
            "|  Tasks   |Version|Filter|n-shot|  Metric   |   |Value |   |Stderr|\n"
            "|----------|------:|------|-----:|-----------|---|-----:|---|------|\n"
            "|sums      |      1|strict|     5|exact_match|↑  |0.7500|±  |0.0125|\n"
            "| - stories|      2|none  |     0|oddness    |↓  |9.5000|±  |   N/A|",
            {
                "results": [
                    {
                        "name": "exact_match",
                        "dataset": "sums",
                        "error": 0.0125,
                        "variant": "strict",
                    },
                    {"dataset": "stories", "value": 9.5, "error": None, "higher_is_better": False},
                ]
            },
        ),
        states(
            "┃   Test metric   ┃  DataLoader 0  ┃\n┡━━━━━━━━━━━━━━━━━╇━━━━━━━━━━━━━━━━┩\n│    test_acc     │     0.875      │",
            ("test_acc", None, 0.875),
        ),
        states(
            "              precision    recall  f1-score   support\n\n"
            "         cat       0.50      0.25      0.33         8\n"
            "    accuracy                           0.62        16\n"
            "   macro avg       0.60      0.65      0.55        16",
            ("accuracy", None, 0.62),
            ("macro avg precision", None, 0.6),
            ("macro avg recall", None, 0.65),
            ("macro avg f1-score", None, 0.55),
        ),
        Example(
            "Dataset  FP16  INT4  Delta\n-----\nc4  6.50  6.75  0.25\npiqa  77.5  77.0  0.5",
            {
                "results": [
                    {"name": "perplexity", "model": "FP16", "value": 6.5, "baseline": True},
                    {"name": "perplexity", "model": "INT4", "value": 6.75},
                    {"name": "score", "dataset": "piqa", "value": 77.5},
                    {"name": "score", "dataset": "piqa", "value": 77},
                ]
            },
        ),
        Example(
            "| Method | Bits | WikiText-2 | piqa |\n| RTN | 4 | 6.50 | 77.5 |",
            {
                "results": [
                    {"name": "perplexity", "dataset": "WikiText-2", "model": "RTN", "value": 6.5},
                    {"name": "score", "dataset": "piqa", "model": "RTN", "value": 77.5},
                ]
            },
        ),
    )

    _table: "_Table | None" = None

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.message.strip().removesuffix(" \\\\"), line.place.origin.label
        table = self._table if self._table and self._table.writer == writer else None
        if table and _RULE.fullmatch(text):
            yield KEEP_READING
            return
        if not table and _is_a_data_sets_row(text):
            yield LOOK_BACK
            table = self._table if self._table and self._table.writer == writer else None
        if heading := _table_under(text, writer):
            self._table = heading
        elif table and table.fits(cells := _cells(text, table.narrow), text):
            yield from table.row(cells)
            yield CLAIMED
        else:
            self._table = None if table else self._table
            return
        yield KEEP_READING

    def look_back(self, above: Iterator[Line]) -> None:
        """A heading that names only models holds none of the literals."""
        for line in islice(above, 2):
            text = line.message.strip()
            cells = _cells(text)
            if not any(map(_FIGURE.fullmatch, cells)) and any(map(names_a_model, cells)):
                self._table = _Table(line.place.origin.label, cells, bool(_WALL.search(text)))
                return


def _is_a_data_sets_row(text: str) -> bool:
    cells = _cells(text)
    return len(cells) > 2 and bool(DATASET.fullmatch(cells[0]) and _FIGURE.fullmatch(cells[1]))


def _table_under(text: str, writer: str) -> "_Table | None":
    if "=" in text:
        return None
    if len(cells := _cells(text)) > 1:
        return _Table(writer, cells, bool(_WALL.search(text))) if _is_heading(cells) else None
    # Any sentence parts at its commas and spaces, so here the first word must be a column's.
    for narrow in range(len(_NARROW)) if _NAMES_A_ROW.match(text) else ():
        cells = _cells(text, narrow)
        if _NAMES_A_ROW.fullmatch(cells[0]) and _is_heading(cells):
            return _Table(writer, cells, walled=True, narrow=narrow)
    return None


@repeated_nearby
def _cells(text: str, narrow: int | None = None) -> list[str]:
    if narrow is not None:
        return [cell.strip() for cell in _NARROW[narrow].split(text, _MOST_COLUMNS)]
    cells = _WALL.split(text, _MOST_COLUMNS)
    if len(cells) == 1:
        return _GAP.split(text, _MOST_COLUMNS)
    return [cell.strip() for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]


def _is_heading(cells: list[str]) -> bool:
    if len(cells) < 2 or any(len(cell) > 60 or ": " in cell or "=" in cell for cell in cells):
        return False
    if any(_FIGURE.fullmatch(cell) or _OF_A_PROCESS.fullmatch(cell) for cell in cells):
        return False
    return any(label_of(cell) or _ROLES["metric"].fullmatch(cell.lower()) for cell in cells)


class _Table(Struct):
    writer: str
    headings: list[str]
    walled: bool
    """Every row has every cell."""
    narrow: int | None = None
    dataset: str | None = None
    """A row with none is of the one above."""

    def fits(self, cells: list[str], text: str) -> bool:
        if self.walled:
            return len(cells) == len(self.headings)
        return not _WALL.search(text) and len(cells) > 1 and any(map(_FIGURE.fullmatch, cells))

    def row(self, cells: list[str]) -> Iterator[ResultStated]:
        # Without walls, the first column may have no heading, and empty cells leave no trace.
        headings = ["", *self.headings][len(cells) <= len(self.headings) :]
        if len(cells) != len(headings):
            yield from _named_figure(cells[0][: caps.NAME], cells[1])
            return
        roles: dict[str, str] = {}
        for heading, cell in zip(headings, cells, strict=True):
            for role, pattern in _ROLES.items():
                if pattern.fullmatch(heading.lower()):
                    roles.setdefault(role, cell[: caps.NAME])
        self.dataset = roles.get("dataset", "").lstrip("- ") or self.dataset
        if "metric" in roles:
            yield from self._of_one_metric(roles, headings, cells)
        else:
            yield from self._of_each_column(headings, cells)

    def _of_one_metric(
        self, roles: dict[str, str], headings: list[str], cells: list[str]
    ) -> Iterator[ResultStated]:
        name, variant = roles["metric"], roles.get("variant")
        arrow = next((_ARROWS[cell] for cell in cells if cell in _ARROWS), None)
        closing = bool(self.dataset) or _LIGHTNING in headings
        if not name or not (closing or measure_of(name)):
            return
        after = list(zip(headings, cells, strict=True))[cells.index(name) + 1 :]
        columns = [(roles.get("model"), roles["value"])] if "value" in roles else after
        error = _FIGURE.fullmatch(roles.get("error", ""))
        for model, cell in columns:
            if figure := _FIGURE.fullmatch(cell):
                spread = error[1] if error else figure[3]
                yield ResultStated(
                    name,
                    float(figure[1]),
                    self.dataset,
                    float(spread) if spread else None,
                    Occasion.CLOSING if closing else Occasion.ANY,
                    model or None,
                    None if variant in ("none", "", "-") else variant,
                    arrow,
                    bool(figure[2]),
                )

    def _of_each_column(self, headings: list[str], cells: list[str]) -> Iterator[ResultStated]:
        row = None if label_of(headings[0]) else cells[0][: caps.NAME]
        by_class = any(map(_BY_CLASS.fullmatch, headings))
        if by_class and not SUMS_UP.search(row or ""):
            return
        dataset = self.dataset or (row if row and DATASET.search(row) else None)
        for heading, cell in zip(headings, cells, strict=True):
            if row and DATASET.fullmatch(row) and "." in cell and names_a_model(heading):
                yield from (replace(each, model=heading) for each in _named_figure(row, cell))
            for each in _named_figure(f"{row} {heading}" if by_class else heading, cell):
                model = None if by_class or row == dataset else row
                yield replace(each, dataset=each.dataset or dataset, model=model)


def _named_figure(words: str, cell: str) -> Iterator[ResultStated]:
    if (figure := _FIGURE.fullmatch(cell)) and (label := label_of(words)):
        error = float(figure[3]) if figure[3] else None
        yield ResultStated(
            label.name, float(figure[1]), label.dataset, error, percent=bool(figure[2])
        )
