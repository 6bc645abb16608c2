"""The closing figures of llama-perplexity and llama-imatrix."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.endings import Finished
from jobwatch.model.results import Occasion, ResultStated
from jobwatch.model.section import Event
from jobwatch.parsers.examples import states
from jobwatch.parsers.format import CLAIMED, KEEP_READING, Example, Format
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import NUMBER

_LOADED = re.compile(r"loaded meta data with .{1,60} from (?:\S*/)?(\S+)")
_QUANTIZING = "llama_model_quantize"
_SAME_TOP = "same top token"
_MULTIPLE_CHOICE = "Final result"
# By the words that begin its line.
_NAMES = {
    "Final estimate: PPL": "perplexity",
    "Mean PPL(Q)": "perplexity",
    "Mean PPL(base)": "baseline perplexity",
    "Mean KLD": "KL divergence",
    "Same top p": _SAME_TOP,
    "Final Winogrande score": "accuracy",
    _MULTIPLE_CHOICE: "accuracy",
}
_RATIO_OR_PERCENTILE = re.compile(r"PPL\((?:Q|base)\)|(?:\d%|Maximum|Median|Minimum) KLD: ")
_HELLASWAG = re.compile(r"hellaswag_score ?: selecting (\d{1,9}) ")
_TASK_HEADING = "task acc_norm"
_TIMINGS = ("llama_perf_context_print:", "llama_print_timings:")
_OLD_STATISTICS = "===== KL-divergence statistics"
_AVERAGE = re.compile(rf"Average ?: ({NUMBER})(?: (?:±|\?) (\d{{1,12}}\.\d{{1,20}}))?")
_SO_FAR = re.compile(r"(\d{1,9}) (\d{1,3}\.\d{8})%?(?: \[.*\])?")
_FIGURE = re.compile(
    rf"({'|'.join(map(re.escape, _NAMES))})(?: over [^=]{{1,40}}=\d{{1,9}}|\(\d{{1,9}} tasks\))? ?[:=]"
    rf" ({NUMBER})(?: (?:±|\+/-|\?) (\d{{1,12}}\.\d{{1,20}})?)?( %)?"
)


class LlamaPerplexity(Format):
    name = "llama-perplexity"
    reads = "llama-perplexity's closing figures with their ±: perplexity, KL divergence, accuracy"
    checked_against = "real output"
    literals = (
        *("loaded meta data with", _QUANTIZING, "Final estimate: PPL", "PPL(", "KLD: "),
        *("hellaswag_score", f"{_MULTIPLE_CHOICE}: ", "Same top p:", "Final Winogrande score"),
        *(_OLD_STATISTICS, "task\tacc_norm"),
    )
    literals_decide = True
    examples = (
        *(
            states(
                "hellaswag_score : selecting 2 randomized tasks.\ntask\tacc_norm\n1\t100.00000000"
                + last,
                *results,
            )
            for last, results in (
                ("", ()),
                ("\n2\t50.00000000%\t[9.4531%, 90.5469%]", [("acc_norm", "HellaSwag", 50)]),
            )
        ),
        states(
            "task\tacc_norm\n1\t100.00000000\n2\t50.00000000\n\nllama_print_timings: load time = 9.00 ms",
            ("acc_norm", "HellaSwag", 50),
        ),
        Example(
            "llama_model_loader: loaded meta data with 9 key-value pairs and 21 tensors from out/a-Q4_0.gguf (version 3)\n"
            "Final estimate: PPL = 7.6250 +/- 0.09000",
            {"results": [{"value": 7.625, "error": 0.09, "model": "a-Q4_0.gguf"}]},
            also=("llama-quantize",),
        ),
        states(
            "Mean PPL(Q)                   :   7.750000 ±   0.050000\n"
            "Mean PPL(Q)/PPL(base)         :   1.016000 ±   0.002000\n"
            "Mean    KLD:   0.031250 ±  -nan(ind)\n99.9%   KLD:   0.500000\nSame top p: 92.500 ± 0.250 %",
            ("perplexity", None, 7.75, 0.05),
            ("KL divergence", None, 0.03125),
            (_SAME_TOP, None, 92.5, 0.25),
        ),
        states(
            f"{_OLD_STATISTICS}\nAverage:   0.062500 ±  0.002000\nMedian :   0.010000",
            ("KL divergence", None, 0.0625, 0.002),
        ),
    )

    _model: str | None = None
    _average_follows = False
    """As it does below the heading of versions up to April 2024."""
    _tasks: int | None = None
    """HellaSwag prints its score after each task, and no closing line. 0: it did not say how many."""
    _score: float | None = None

    def parse(self, line: Line) -> Iterator[Event]:
        text = " ".join(line.text.split())
        average = self._average_follows and _AVERAGE.fullmatch(text)
        self._average_follows = text == _OLD_STATISTICS
        if self._average_follows:
            yield KEEP_READING
        elif average:
            spread = float(average[2]) if average[2] else None
            yield ResultStated(
                _NAMES["Mean KLD"], float(average[1]), None, spread, Occasion.CLOSING, self._model
            )
        elif selected := _HELLASWAG.search(text):
            self._tasks = int(selected[1])
            yield KEEP_READING
        elif self._tasks is not None or text.startswith(_TASK_HEADING):
            yield from self._hellaswag(text)
        elif loaded := _LOADED.search(text):
            self._model = loaded[1][: caps.NAME]
        elif _QUANTIZING in text:  # what it loaded was its input
            self._model = None
        elif (figure := _FIGURE.search(text)) and (self._model or figure[1] != _MULTIPLE_CHOICE):
            words, value, error, percent = figure.groups()
            yield ResultStated(
                _NAMES[words],
                float(value),
                "Winogrande" if "Winogrande" in words else None,
                float(error) if error else None,
                Occasion.CLOSING,
                self._model,
                higher_is_better=True if percent else None,
                percent=bool(percent),
            )
            if _NAMES[words] == _SAME_TOP:
                yield Finished(text)
        elif _RATIO_OR_PERCENTILE.search(text):
            yield CLAIMED

    def _hellaswag(self, text: str) -> Iterator[Event]:
        row, self._tasks = _SO_FAR.fullmatch(text), self._tasks or 0
        self._score = float(row[2]) if row else self._score
        is_over = int(row[1]) == self._tasks if row else any(each in text for each in _TIMINGS)
        if is_over and self._score is not None:
            score = ResultStated("acc_norm", self._score, "HellaSwag", percent=True)
            yield replace(score, occasion=Occasion.CLOSING, model=self._model)
        elif row or not text or "hellaswag_score" in text or text.startswith(_TASK_HEADING):
            yield from (CLAIMED, KEEP_READING)
            return
        self._tasks = self._score = None
