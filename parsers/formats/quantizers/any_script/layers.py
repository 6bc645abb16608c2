"""The general format: gives each line to the walk that it belongs to, and begins and ends runs."""

from collections.abc import Iterator
from itertools import islice, takewhile

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.endings import Finished
from jobwatch.model.measures import DATASET
from jobwatch.model.place import Place
from jobwatch.model.quantization import RunContinued, RunDescribed, RunFacts
from jobwatch.model.section import Event
from jobwatch.parsers.format import CLAIMED, KEEP_READING, LOOK_BACK, Format
from jobwatch.parsers.formats.quantizers.any_script import subject
from jobwatch.parsers.formats.quantizers.any_script import vocabulary as words
from jobwatch.parsers.formats.quantizers.any_script.candidate import MOST_HELD, Candidate
from jobwatch.parsers.formats.quantizers.any_script.examples import EXAMPLES
from jobwatch.parsers.formats.quantizers.any_script.known_scripts import CLOSINGS, UNKNOWN
from jobwatch.parsers.formats.quantizers.any_script.rounds import Held, Rounds
from jobwatch.parsers.formats.quantizers.any_script.statement import (
    Mention,
    Statement,
    may_name_a_part,
    statement_of,
    with_plain_paths,
)
from jobwatch.parsers.formats.quantizers.any_script.tables import Columns, columns_of, row_of
from jobwatch.parsers.formats.quantizers.any_script.walk import Walk
from jobwatch.parsers.glue import after_frames
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import frames

_LONGEST_LINE = 600
_HEADING_ABOVE = 2
_PREAMBLE = 12
# How many lines after a layer's are read for its figures, in a run and before one is believed.
_PATIENCE, _DOUBT = 1_000, 12
_LOGGER = re.compile(r".{0,100}?\b(?:INFO|DEBUG)\b\W{0,9}?\s")
# A script that prints a layer's modules one by one may have a warning land behind them.
_INTRUDER = re.compile(r" \[?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d.{0,40}?\bWARNING\b.*")
_NEXT_STEP = re.compile(words.NEXT_STEP)
_LONE_NUMBER = re.compile(r"\d{1,9}\.\d{1,20}")
_SPARSITY = re.compile(r"sparsity\D{1,20}(0\.\d{1,20})$")
_ROW = re.compile(r"[|│]|\d{1,4}(?:[,;\t]| ++(?:\| )?)[a-z]")
_DIGITS = re.compile(r"\d+")


class Layers(Format):
    name = "layers"
    reads = "any script that works through layers: GPTQ, AutoGPTQ, OmniQuant, Wanda, their forks, your own"
    checked_against = "real output"
    literals = (*words.LAYER_LITERALS, *words.WORK_LITERALS, *subject.LITERALS, *CLOSINGS)
    literals_decide = True
    general = True
    claims = False  # the line that shows a run to be over may be its result
    looks_past_blanks = True
    examples = EXAMPLES

    def __init__(self) -> None:
        self._run: Walk | None = None
        self._closed = False
        self._passes = 0
        self._may_be_a_rank = False
        """The run began amid another, so it may prove to be an unlabelled rank of that one."""
        self._has_ranks = False
        self._candidate: Candidate | None = None
        self._subject = subject.Subject()
        self._rounds: Rounds | None = None
        self._above: list[Held] = []
        self._wants_preamble = False
        self._columns: Columns | None = None
        self._lines_since: dict[str, int] = {}
        """By writer, while they may hold its figures: its lines since it named a layer or module."""

    def parse(self, line: Line) -> Iterator[Event]:
        said = False
        for event in self._read(line):
            said |= event is not KEEP_READING and event is not LOOK_BACK
            yield event
        if said and not self._closed:
            yield CLAIMED

    def _read(self, line: Line) -> Iterator[Event]:
        place, writer = line.place, line.place.origin.label
        text = _words_of(line) if len(line.text) <= _LONGEST_LINE else ""
        if columns := columns_of(text):
            self._columns, self._lines_since[writer] = columns, 0
        elif writer not in self._lines_since and not self._columns and _ROW.match(text):
            yield LOOK_BACK  # a table's heading may hold none of the literals
        said = row_of(text, self._columns) if self._columns else None
        waits = writer in self._lines_since or self._rounds or (self._run and not self._closed)
        if not said and (waits or may_name_a_part(text)):
            said = statement_of(text)
        if not (said and said.layer):
            self._subject.note(line.text[:_LONGEST_LINE])
        elif self._rounds and said.modules and self._rounds.writer == writer:
            self._rounds = None
        if self._rounds or (said and said.modules and not said.layer):
            yield from self._by_rounds(text, said, place)
        else:
            yield from self._take(text, said, place)

    def _by_rounds(self, text: str, said: Statement | None, place: Place) -> Iterator[Event]:
        writer, work = place.origin.label, self._subject.work
        line = Held(text, place, said.modules[0] if said and said.modules else None)
        if said and said.layer and self._rounds and self._rounds.counts_for_itself:
            self._rounds = None
        if not self._rounds and line.module and writer not in self._lines_since:
            yield LOOK_BACK
            self._rounds = Rounds(writer, line.module, self._above[::-1])
        rounds = self._rounds
        if not rounds or rounds.writer != writer:
            yield from self._take(text, said, place)
        elif not rounds.is_learning:
            yield from self._take_numbered(rounds, line, said)
        elif held := rounds.hold(line, may_count=bool(work)):
            for each in held:
                yield from self._take_numbered(rounds, each, None)
        elif rounds.has_lapsed:
            self._rounds = None
            yield from self._take(text, said, place)
        else:
            yield from self._take(text, said, place)
            yield from [CLAIMED] if work and said and said.modules and said.numbers.figures else []
            yield KEEP_READING

    def _take_numbered(self, rounds: Rounds, line: Held, said: Statement | None) -> Iterator[Event]:
        text = line.text if said and said.layer else rounds.with_its_layer(line)
        said = said if said and text == line.text else statement_of(text)
        yield from self._take(text, said, line.place)

    def _take(self, text: str, said: Statement | None, place: Place) -> Iterator[Event]:
        writer = place.origin.label
        since = self._lines_since.pop(writer, None)
        walk = self._candidate.walk if self._candidate else self._run
        if said and walk and walk.is_within_a_module(said, writer):
            said = None
        if said and said.layer:
            yield from self._about_a_layer(said, said.layer, place)
        elif since is not None:
            yield from self._below_a_layer(text, said, place)
        if (run := self._run) and run.script.closing and run.script.closing in text:
            yield from () if self._closed else self._close(run, text, said)
            yield Finished(text[: caps.TEXT])
        if said and (said.layer or (said.modules and since is not None)):
            since = 0
        patience = _PATIENCE if self._run and not self._closed else _DOUBT
        if since is not None and since < patience and len(self._lines_since) < caps.RANKS:
            self._lines_since[writer] = since + 1
            yield KEEP_READING

    def look_back(self, above: Iterator[Line]) -> None:
        most = _PREAMBLE if self._wants_preamble else _HEADING_ABOVE
        lines = (line for line in islice(above, most) if len(line.text) <= _LONGEST_LINE)
        if self._wants_preamble:
            preamble = takewhile(_names_no_layer, (line.text for line in lines))
            self._subject.note_preamble(list(preamble)[::-1])
            return
        self._above = [Held(_words_of(line), line.place) for line in lines]
        headings = (columns_of(line.text) for line in self._above)
        self._columns = self._columns or next(filter(None, headings), None)

    def finish(self) -> Iterator[Event]:
        if self._run and not self._closed:
            yield from self._run.flush()

    def _about_a_layer(self, said: Statement, mention: Mention, place: Place) -> Iterator[Event]:
        writer, run, candidate = place.origin.label, self._run, self._candidate
        steps = candidate.walk.steps_to(mention, writer) if candidate else None
        follows = candidate and (steps in (0, 1) or writer not in candidate.walk.cursors)
        if run and self._belongs(run, said, mention, writer, elsewhere=bool(follows)):
            self._candidate = None
            yield from self._continue(run, mention, writer)
            yield from run.take(said, place)
            yield CLAIMED
            return
        if candidate and (follows or (steps or 0) > 0):
            candidate.take(said, place)
            if candidate.convinces(self._subject):
                yield from self._believe(candidate)
                return
            if len(candidate.held) < MOST_HELD:
                yield from [CLAIMED] if candidate.work or self._subject.work else []
                return
        if not (candidate and mention.shape in candidate.walk.shapes):
            self._wants_preamble = True
            yield LOOK_BACK
            self._wants_preamble = False
        self._candidate = Candidate(place)
        self._candidate.walk.numbering.depth = self._subject.depth
        yield from self._weigh(self._candidate, said, place)

    def _weigh(self, candidate: Candidate, said: Statement, place: Place) -> Iterator[Event]:
        candidate.take(said, place)
        if candidate.convinces(self._subject):
            yield from self._believe(candidate)
        elif said.numbers.figures.error is not None or said.numbers.figures.seconds is not None:
            # A training that lists its modules' norms goes on with its steps.
            of_a_module = candidate.has_modules and (candidate.iterates or not said.iterating)
            yield from [CLAIMED] if candidate.work or self._subject.work or of_a_module else []

    def _belongs(
        self, run: Walk, said: Statement, mention: Mention, writer: str, *, elsewhere: bool
    ) -> bool:
        steps, known = run.steps_to(mention, writer), mention.shape in run.shapes
        total = run.numbering.total
        if mention.total and total and total - mention.total not in (0, 1) and known:
            return False
        if self._closed:
            return known and steps == 1 and not elsewhere
        if known and steps in (0, 1):
            return True
        if elsewhere:
            return False
        if not known:
            return steps == 0 or (steps == 1 and bool(said.work or said.modules or mention.total))
        starts_again = not run.numbering.index(mention) and (steps or 0) < -1
        return self._has_ranks or not starts_again or run.adds_to_first_layer(said)

    def _continue(self, run: Walk, mention: Mention, writer: str) -> Iterator[Event]:
        out_of_step = self._may_be_a_rank and run.steps_to(mention, writer) not in (None, 0, 1)
        if self._closed or out_of_step:
            yield RunContinued(run.script.tool, with_earlier=out_of_step)
            self._closed = False
        if out_of_step:
            self._may_be_a_rank, self._has_ranks = False, True

    def _believe(self, candidate: Candidate) -> Iterator[Event]:
        before, walk = None if self._closed else self._run, candidate.walk
        usual = words.UNNAMED_WORK if walk.script == UNKNOWN else "quantizing"
        work = candidate.work or candidate.hint or self._subject.work or usual
        repeats = bool(before and before.shapes & walk.shapes)
        if before:
            yield from before.flush()
        if before and not repeats and walk.script in (before.script, UNKNOWN):
            walk.script, self._passes = before.script, self._passes + 1
            yield RunDescribed(walk.script.tool, RunFacts(phase=f"{work}, pass {self._passes}"))
        else:
            facts = RunFacts(scheme=walk.script.scheme, phase=work)
            yield RunDescribed(walk.script.tool, facts, fresh=True, place=candidate.began)
            self._passes, self._may_be_a_rank, self._has_ranks = 1, repeats, False
        yield from candidate.events()
        self._run, self._closed, self._candidate = walk, False, None

    def _below_a_layer(self, text: str, said: Statement | None, place: Place) -> Iterator[Event]:
        run, candidate = None if self._closed else self._run, self._candidate
        label = said.numbers.labels if said else _DIGITS.sub("", text[:40])
        if _is_last_word(text.lower(), said):
            if candidate and not run and candidate.is_explained_by(text.lower(), self._subject):
                yield from self._believe(candidate)
                run, candidate = self._run, None
            if candidate:
                candidate.walk.is_routine(label)
            if run and not run.is_routine(label) and run.may_be_through:
                yield from self._close(run, text, said)
        elif said and candidate and _is_a_trainings(said, candidate):
            self._candidate = None
        elif said and candidate:
            if _is_news(said):
                candidate.walk.is_routine(label)
            if len(candidate.held) < MOST_HELD:
                yield from self._weigh(candidate, said, place)
        elif said and run and _is_news(said):
            is_figure = said.modules or run.is_routine(label) or run.layers_begun < 2
            if is_figure:
                yield from [*run.take(said, place), CLAIMED]
            elif said.iterating and run.may_be_through:  # it has turned to training
                yield from self._close(run, text, None)

    def _close(self, run: Walk, text: str, said: Statement | None) -> Iterator[Event]:
        seconds = (said.numbers.so_far or said.numbers.figures.seconds) if said else None
        if _LONE_NUMBER.fullmatch(text) and 0 < run.logged_seconds <= float(text):
            seconds = float(text)
        sparsity = _SPARSITY.search(text)
        facts = RunFacts(seconds=seconds, scheme=sparsity and f"{float(sparsity[1]):.0%} sparse")
        yield from run.flush()
        yield RunDescribed(run.script.tool, facts, finished=True)
        self._closed, self._may_be_a_rank = True, False
        self._subject = subject.Subject()


def _words_of(line: Line) -> str:
    """Without a logger's prefix or a bar."""
    text = line.text
    if "%|" in text and (drawn := frames(text)):
        glued = after_frames(text)
        line = Line(glued or f"{drawn[-1].label} | {drawn[-1].postfix}", line.place)
    message = line.message
    if "WARNING" in message:
        message = _INTRUDER.sub("", message)
    logger = _LOGGER.match(message) if "INFO" in message or "DEBUG" in message else None
    return with_plain_paths((message[logger.end() :] if logger else message).strip())


def _is_last_word(lowered: str, said: Statement | None) -> bool:
    """What a script says after its layers. The original GPTQ gives its seconds, and no word."""
    if said and said.modules:
        return False
    work_is_over = said and said.work and (said.done or said.numbers.figures.seconds)
    goes_on = _NEXT_STEP.search(lowered) or DATASET.search(lowered)
    return bool(work_is_over or goes_on or _LONE_NUMBER.fullmatch(lowered))


def _names_no_layer(text: str) -> bool:
    return not may_name_a_part(text)


def _is_a_trainings(said: Statement, candidate: Candidate) -> bool:
    """Steps that first come below a list of layers are not the last layer's."""
    return said.iterating and not candidate.iterates and candidate.walk.layers_begun > 1


def _is_news(said: Statement) -> bool:
    return bool(said.modules or said.numbers.figures or said.numbers.not_a_number)
