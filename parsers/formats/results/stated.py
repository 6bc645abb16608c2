"""Results in any script's own words, with the data set that an earlier line announced."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.endings import Began
from jobwatch.model.measures import DATASET, corpus_precedence, measure_of, split_of, word_pattern
from jobwatch.model.metrics import Measured
from jobwatch.model.results import ResultStated
from jobwatch.model.section import Event
from jobwatch.parsers.format import KEEP_READING, LOOK_BACK, Format
from jobwatch.parsers.formats.results.line_figures import (
    dataset_opened_in,
    index_of,
    results_in,
    standard_error_in,
)
from jobwatch.parsers.formats.results.literals import DATASETS, MEASURES
from jobwatch.parsers.formats.results.stated_examples import EXAMPLES
from jobwatch.parsers.glue import unglued
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import Frame, frames

_EVALUATES = re.compile(r"(?i)eval|test|perplexity|ppl")
_TRAINS = word_pattern("calib[a-z]*|train[a-z]*")
_BARE_NUMBER = re.compile(r"\d{1,12}(\.\d{1,20})?|(nan|inf)")
_A_DECIMAL = re.compile(r"\d\.\d")
_AVERAGE = re.compile(r"(?i)\W*+(?:avg|average|mean)\W++(\d{1,3}\.\d{1,20} ?%?)")
_RULE = re.compile(r"[-=_*#─-╿ ]+")
_GPTQ_EVALUATES = "Evaluating ..."
_ONE_NAME = re.compile(r"[A-Za-z][\w./-]{1,60}")
_OMNIQUANT_SAYS = re.compile(r"(?:wikitext2|ptb) : \S+")
# Those two and their forks go through WikiText-2 and PTB, and end with C4.
_BEFORE_C4 = re.compile(r"wikitext2|ptb(?:-new)?")
_UNDER_WAY = re.compile(r"(?i)\W*+(?:evaluating|testing|computing|calculating)\b")
_AWQ_EVALUATES = "evaluating..."
_SLICEGPT_SAYS = "After rotating"
_OF_TRAINING = re.compile(r"(?i)loss|epoch|train")
_LONGEST_HEADING = 120
_MOST_WORDS_OF_A_HEADING = 6
_MOST_REMEMBERED = 8
# An evaluation may print a line for each layer or batch before its result.
_LINES_OF_AN_EVALUATION = 300
_LINES_OF_LOADING = 10


class Stated(Format):
    name = "results"
    reads = "`Test accuracy: 93.1% ± 0.4` and `wikitext2 perplexity 5.47`, in any wording"
    checked_against = "real output"
    literals = (*MEASURES, *DATASETS, _GPTQ_EVALUATES, _AWQ_EVALUATES, _SLICEGPT_SAYS)
    literals_decide = True
    general = True
    claims = False
    examples = EXAMPLES

    _dataset: str | None = None
    _dataset_until = 0
    """The last line that the announcement speaks for."""
    _recent: tuple[ResultStated, ...] = ()
    _recent_until = 0
    """The results of the lines just above, and the line that may add to them."""
    _lead = ""
    """What a bare number on the next line is called."""
    _heading = ""
    """A line that names a measure, above the rows that name only a model or a data set."""
    _evaluating = False
    _layer_by_layer = False
    """Since the announcement, bare numbers have counted layers."""

    def parse(self, line: Line) -> Iterator[Event]:
        drawn = frames(line.text) if "%|" in line.text else ()
        line = unglued(line)
        text, number = line.message.strip(), line.place.line
        if drawn and not text:
            yield from self._of_a_bar(drawn[-1])
            return
        if number > self._dataset_until:
            self._dataset, self._layer_by_layer, self._evaluating = None, False, False
        lead, self._lead = self._lead, ""
        heading, self._heading = self._heading, ""
        if heading and measure_of(text):
            heading = ""
        if lead and "." in text and _BARE_NUMBER.fullmatch(text):
            text = f"{lead} {text}"
        elif text.startswith(_SLICEGPT_SAYS):
            text = f"perplexity {text.rpartition(' ')[2]}"
        elif heading and _RULE.fullmatch(text):
            self._heading = heading
            yield KEEP_READING
            return
        if bare := self._evaluating and _BARE_NUMBER.fullmatch(text):
            if not bare.lastindex:
                self._layer_by_layer = True
                yield KEEP_READING
                return
            # The original GPTQ script counts layers, and then prints only the value.
            text = f"perplexity {text}" if self._layer_by_layer else ""
        if number > self._recent_until:
            self._recent = ()
        if len(self._recent) > 1 and (average := _AVERAGE.fullmatch(text)):
            text, self._dataset = f"average {self._recent[-1].name}: {average[1]}", None
        if results := [self._in_context(each, text) for each in results_in(text, heading)]:
            yield from results
            if heading:
                self._heading = heading
                yield KEEP_READING
            if "loss" not in text.lower():  # or it is the training's line, and measured there
                yield Measured({_full_name(each): each.value for each in results})
            self._dataset_until = min(self._dataset_until, number + 1)
            self._recent = (*self._recent, *results)[-_MOST_REMEMBERED:]
            self._go_on_after(text, number)
            if len({each.dataset for each in self._recent}) > 1:
                yield KEEP_READING  # for their average
        elif spread := standard_error_in(text):
            if (index := index_of(spread[0], self._recent)) is not None:
                yield replace(self._recent[index], error=spread[1])
            self._go_on_after(text, number)
        elif text == _GPTQ_EVALUATES:
            self._dataset_until = number + _LINES_OF_AN_EVALUATION
            self._evaluating, self._lead = True, lead
            yield from (Began(), LOOK_BACK, KEEP_READING)
        else:
            yield from self._note_announcement(text, number)
            leads = len(text) <= _LONGEST_HEADING and (text.endswith(":") or _is_a_heading(text))
            if leads and measure_of(text):
                self._lead = text if text.endswith(":") else ""
                self._heading = f"{text} " if _is_a_heading(text) else ""
            if self._lead or self._heading:
                yield KEEP_READING

    def look_back(self, above: Iterator[Line]) -> None:
        """Above `Evaluating ...`, GPTQ's forks print the name of their corpus, whatever it is."""
        name = next((line.message.strip() for line in above), "")
        is_a_name = _ONE_NAME.fullmatch(name) and not name.endswith(".") and not split_of(name)
        if is_a_name and not DATASET.search(name):
            self._dataset, self._lead = name, "perplexity"

    def _of_a_bar(self, frame: Frame) -> Iterator[Event]:
        """A bar's running perplexity is the result once the bar is full."""
        if frame.label == _AWQ_EVALUATES:  # llm-awq and its forks then print only the value
            self._lead = "perplexity"
        words = f"{frame.label}, {frame.postfix}"
        if frame.done == frame.total and not _OF_TRAINING.search(words):
            for each in results_in(words):
                if (measure := measure_of(each.name)) and measure.is_perplexity:
                    yield self._with_dataset(each)
        if self._lead or self._evaluating:
            yield KEEP_READING

    def _go_on_after(self, text: str, number: int) -> None:
        """A dict of one data set's figures may run over several lines."""
        self._recent_until = number + 1
        self._dataset = dataset_opened_in(text) or self._dataset
        if text.endswith(","):
            self._dataset_until = number + 1
        if text.rstrip(",").endswith("}"):
            self._dataset, self._recent = None, ()

    def _note_announcement(self, text: str, number: int) -> Iterator[Event]:
        if len(text) > _LONGEST_HEADING or "/" in text:
            return
        if not (named := {name.lower(): name for name in DATASET.findall(text)}):
            return
        if len(named) > 1 or _TRAINS.search(text):
            self._dataset = None
            return
        [self._dataset] = named.values()
        alone = not any(map(str.isalnum, text.replace(self._dataset, "")))
        sure = alone or _EVALUATES.search(text)
        self._dataset_until = number + (_LINES_OF_AN_EVALUATION if sure else _LINES_OF_LOADING)
        self._layer_by_layer = False
        if alone and corpus_precedence(self._dataset) is not None:
            self._lead = "perplexity"
        if _UNDER_WAY.match(text):
            yield Began()

    def _in_context(self, result: ResultStated, text: str) -> ResultStated:
        result = self._with_dataset(result)
        in_turn = self._evaluating or _OMNIQUANT_SAYS.fullmatch(text)
        more = bool(in_turn and _BEFORE_C4.fullmatch(result.dataset or ""))
        return replace(result, more_to_come=more)

    def _with_dataset(self, result: ResultStated) -> ResultStated:
        if result.dataset or not self._dataset:
            return result
        measure = measure_of(result.name)
        on_a_corpus = corpus_precedence(self._dataset) is not None
        fits = measure and (measure.is_perplexity or not on_a_corpus)
        return replace(result, dataset=self._dataset, doubtful=False) if fits else result


def _is_a_heading(text: str) -> bool:
    is_short = len(text.split()) <= _MOST_WORDS_OF_A_HEADING
    return is_short and not (_UNDER_WAY.match(text) or _A_DECIMAL.search(text))


def _full_name(result: ResultStated) -> str:
    return f"{result.dataset} {result.name}" if result.dataset else result.name
