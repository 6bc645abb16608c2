"""The words with which scripts say that work begins, or is done."""

from collections.abc import Iterator
from itertools import islice

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.endings import Began, Finished, LastTestBegan, RoundBegan, Scope
from jobwatch.model.section import Event
from jobwatch.parsers.format import LOOK_BACK, Example, Format
from jobwatch.parsers.formats.failures import closing_words, last_words
from jobwatch.parsers.glue import unglued
from jobwatch.parsers.line import Line
from jobwatch.secrets import masked

# As `date` and `ts` print it. A full timestamp is a wrapper, and is gone by now.
_TIME = r"(?:(?:[A-Z][a-z]{2}\ +){1,2}\d\d?\ )?\d\d:\d\d:\d\d(?:\ [A-Z]{2,4}\b){0,2}(?:\ 20\d\d)?"
_SYMBOLS = r"[^\w+\"'$]{0,100}+"
_ORNAMENT = rf"{_SYMBOLS}(?:{_TIME}{_SYMBOLS})?(?:[\w :]{{1,20}}\]\ ?)?"
_TRACKERS_FOOTERS = ("wandb: Find logs at:", "* Run finished. Uploading logs")
_OPENING = re.compile(
    rf"""(?x) {_ORNAMENT}
    (?: (?P<job> (?i:job(?:\ \d{{1,12}})?\ started|starting\ (?:slurm\ )?job\b) | START\ TIME: )
      | Start(?:ing)?\ (?!time) | (?:Launching|Resuming)[ ]
      | (?:Loading|Building)\ (?:the\ )?(?:model|data) | Running\ (?:training|[Ee]val)
      | (?:Step\ \d{{1,3}}/\d{{1,3}}\ :|\d{{1,3}}\ \[[^\]]{{1,60}}\])\ (?:RUN|COPY)\b  # docker build
      | llama_model_loader:\ loaded\ meta\ data
      | Using\ device | Fold\ \d{{1,3}}(?:(?:/|\ of\ )\d{{1,3}})?\W*+$
      | \+\ (?:python[\d.]*|torchrun|srun|accelerate|deepspeed)\ (?!-c|-V|--version)
    )"""
)
_ROUNDS = ("Fold", "Run", "Seed", "Trial", "Experiment", "Round")
_ROUND = re.compile(
    rf"""(?ix) {_ORNAMENT} (?:(?:starting|running|training)\ )? (?P<name>{"|".join(_ROUNDS)})
    \ \[?(?P<number>\d{{1,4}})(?:\ ?/\ ?|\ of\ )(?P<total>\d{{1,4}})\b"""
)
_LAST_TEST = re.compile(
    rf"""(?ix) {_ORNAMENT}
    (?: (?:re)?(?:load|restor)(?:ing|ed)\ (?:the\ )?best\b
      | (?:evaluating|testing)\ (?:on\ |with\ )?(?:the\ )?best\b
      | (?:running\ )?final\ (?:test|eval\w*)\b )"""
)
_OF_AN_ITEM = re.compile(r"(?i)\W*(?:epoch|step|iter|batch|fold)\W{0,2}\d")
_BAD_NEWS = re.compile(
    r"""(?ix) (?<!0\ )(?<!no\ )(?<!without\ )\b(?:fail|crash|abort|killed|non-?zero|error(?!(?:\ rate|\ of)?\W{1,3}\d*\.\d))
    | exit\W*(?:code|status|[=\d]) | status(?!\W{1,3}(?:success|ok\b|completed)) | moving\ file
    | \b(?:rc|ret|return\ ?(?:value|code)|code|signal)\b[\ :=]{1,3}-?\d
    """
)
_WORDS = re.compile(r"[^\W\d]")


class ClosingLines(Format):
    name = "closing-lines"
    reads = "`Training complete`, `Job finished at …`, `Done.`, and the lines that begin more work"
    checked_against = "real output"
    literals = (
        *closing_words.LITERALS, "Find logs at",
        "Start ", "Starting ", " started", "START TIME", "Launching ", "Resuming ",
        *(f"{name} " for name in _ROUNDS), "FOLD ", "g fold ", "g run ", "g seed ", "g trial ",
        "ing best", "ing the best", "oaded best", "inal test", "inal Test", "INAL TEST", "inal eval", "inal Eval", "INAL EVAL",
        "Loading model", "Loading the ", "Loading data", "Building model", "Building the ",
        "Building data", "Running training", "Running eval", "Running Eval", "Using device", "loaded meta data",
        "] RUN ", "] COPY ", " : RUN ", " : COPY ", "+ python", "+ torchrun", "+ srun", "+ accelerate", "+ deepspeed",
    )  # fmt: skip
    literals_decide = True
    claims = False
    looks_past_blanks = True
    examples = (
        *(
            Example(line, {"outcome": "succeeded"})
            for line in (
                "=== Job 88 finished at Tue Feb  3 08:15:00 ===",
                "INFO:fit:Fine-tuning completed successfully!",
                "✅ All done.",
                "Finished Training",
                "Done in 41.5s",
            )
        ),
        *(
            Example(line, {"outcome": "unfinished"})
            for line in (
                "Shard 3 finished",
                "Training completed for fold 2",
                "+ echo 'Job finished'",
                "Run finished: 3 failed",
                "Download complete.\nStarting the server",
                "Conversion complete\nllama_model_loader: loaded meta data with 30 key-value pairs",
            )
        ),
    )

    def __init__(self) -> None:
        self._above: list[Line] = []
        self._first_rounds: dict[str, int] = {}

    def parse(self, line: Line) -> Iterator[Event]:
        message = unglued(line).message
        if counted := _ROUND.match(message):
            yield RoundBegan(message[: caps.TEXT], self._has_more(counted))
        elif _LAST_TEST.match(message):
            yield LastTestBegan()
        if message.startswith(_TRACKERS_FOOTERS):
            yield Finished(message, Scope.TRACKER, echoed=True)
        elif closing := closing_words.closing_in(message[: caps.TEXT]):
            if not (_OF_AN_ITEM.match(message) or _BAD_NEWS.search(message)):
                yield LOOK_BACK
                yield from self._closed(message, closing)
        elif opening := _OPENING.match(message):
            yield Began(whole_job=bool(opening["job"]))

    def look_back(self, above: Iterator[Line]) -> None:
        self._above = [each for each in islice(above, last_words.LINES) if _WORDS.search(each.text)]

    def _closed(self, message: str, closing: closing_words.Closing) -> Iterator[Finished]:
        above, self._above = self._above, []
        if last_words.is_quoted(above):
            return
        if above and last_words.begins_a_preparation(above[0]) and closing.bare:
            return
        bad = last_words.bad_news_in(
            [each for each in above if not closing_words.closing_in(each.message)]
        )
        news = (masked(bad.text)[: caps.TEXT], bad.place) if bad else None
        yield Finished(message, closing.scope, echoed=True, after_bad_news=news)

    def _has_more(self, counted: re.Match[str]) -> bool:
        """A job that begins in the middle may be one task of an array, with one round to do."""
        name, number = counted["name"].lower(), int(counted["number"])
        first = self._first_rounds[name] = min(self._first_rounds.get(name, number), number)
        alone = number == first > 1
        return not alone and number + (first == 0) < int(counted["total"])
