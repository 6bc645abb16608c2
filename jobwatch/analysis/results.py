"""Which of the figures that a log states are results, whose they are, and which one is quoted."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from jobwatch.model.job import Job
from jobwatch.model.measures import (
    BASELINE,
    DATASET,
    STAGE,
    SUMS_UP,
    corpus_precedence,
    measure_of,
    split_of,
)
from jobwatch.model.place import Place
from jobwatch.model.quantization import Run
from jobwatch.model.results import Occasion, ResultStated, Statement

# A figure that changes more often than this, with no training in between, is a running one.
_A_FEW_TIMES = 10
_ACCURACY, _UNKNOWN_MEASURE = 1, 99


class Result(NamedTuple):
    said: ResultStated
    place: Place
    run: Run | None = None
    """The quantization whose model it was measured on."""
    baseline: bool = False
    """It is of the model as it was before the job's work."""

    @property
    def higher_is_better(self) -> bool | None:
        if self.said.higher_is_better is not None:
            return self.said.higher_is_better
        measure = measure_of(self.said.name)
        return measure and measure.higher_is_better


def results_of(job: Job, *, succeeded: bool = False) -> list[Result]:
    """In the log's order. Once training is through, its last validation is a result too."""
    through = succeeded or _is_at_its_total(job)
    spans = [_span_of(run) for run in job.quantizations.runs.values()]
    results: list[Result] = []
    dumped = _settings_by_line(job) if job.results.items else set()
    for statements in job.results.items.values():
        kept = _outside_training(job, statements, through=through)
        placed = [
            _placed(each, spans)
            for each in kept
            if (each.place.offset, each.said.name.lower()) not in dumped
        ]
        # What was stated between two layers is stated after the newest one too.
        if all(placed) or succeeded:
            results += _unless_running(filter(None, placed))
        else:
            results += (each for each in placed if each and _outlasts_the_layers(each))
    if all(each.said.doubtful for each in results) and not _is_about_a_model(job, results):
        results = []
    results = _without_guessed_runs(results)
    if through and job.training.place:
        results += _last_validation(job)
    return sorted(_without_repeats(results), key=lambda each: each.place.offset)


def results_printed(job: Job) -> Place | None:
    """Where the last result stands that only finished work prints."""
    worked = [job.training.moved, *(_span_of(run).last for run in job.quantizations.runs.values())]
    last_work = max((place.offset for place in worked if place), default=-1)
    results = results_of(job)
    if results and _more_follow(job, results[-1].said):
        return None
    places = (
        each.place
        for each in results
        if each.place.offset >= last_work and not each.baseline
        if each.said.occasion is Occasion.CLOSING
        or (each.said.occasion is Occasion.ANY and each.run)
    )
    return max(places, key=lambda place: place.offset, default=None)


def main_result(results: Sequence[Result]) -> Result | None:
    """The one that people quote: WikiText-2's perplexity, or the test set's accuracy."""
    best = min(results, key=precedence, default=None)
    # Of several runs' figures of one name, the last run's.
    alike = (each for each in reversed(results) if best and _subject(each) == _subject(best))
    return next(alike, None)


def baseline_of(result: Result, among: Sequence[Result]) -> Result | None:
    """The same measure on the same data, from before the job's work."""
    if result.baseline:
        return None
    measured = _measured(result)
    alike = [each for each in among if each.baseline and _measured(each) == measured]
    return alike[-1] if alike else None


def _subject(result: Result) -> tuple[object, ...]:
    said = result.said
    return said.name, said.dataset, said.variant, said.model, id(result.run), result.baseline


def _measured(result: Result) -> tuple[object, ...]:
    said = result.said
    name = STAGE.sub("", BASELINE.sub("", said.name)).strip(" _").lower()
    return name, (said.dataset or "").lower(), said.variant, said.percent


def precedence(result: Result) -> tuple[float, ...]:
    """A key that sorts results as people quote them."""
    said = result.said
    measure, split = measure_of(said.name), split_of(said.name)
    corpus = corpus_precedence(said.dataset or "")
    rank = measure.precedence if measure else _UNKNOWN_MEASURE
    if corpus is None and DATASET.search(said.dataset or ""):
        rank = max(rank, _ACCURACY)  # LAMBADA's perplexity is one score among the tasks'
    return (
        result.baseline,
        split == "training",
        rank,
        _UNKNOWN_MEASURE if corpus is None else corpus,
        "byte" in said.name,  # lm-eval gives a perplexity for each word too
        split != "test",
        (split == "validation") != bool(measure and measure.is_loss),  # a bare loss is training's
        not SUMS_UP.search(f"{said.dataset} {said.name}"),
        -(result.run.began.offset if result.run else 0),
        len(said.name.split()),
    )


class _Span(NamedTuple):
    run: Run
    first: Place
    last: Place
    """Of its layers: a tool may say more of a run before its first and after its last."""


def _span_of(run: Run) -> _Span:
    places = sorted((layer.place for layer in run.layers.values()), key=lambda place: place.offset)
    return _Span(run, places[0], places[-1]) if places else _Span(run, run.began, run.began)


def _settings_by_line(job: Job) -> set[tuple[int, str]]:
    """A dump's first rows are read before it is known to be one, and may be named `mse`."""
    settings = job.settings.items.items()
    return {(each.place.offset, name.rpartition(".")[2].lower()) for name, each in settings}


def _more_follow(job: Job, last: ResultStated) -> bool:
    """A script that says a figure in two ways shows it in only one of them."""
    alike = job.results.items.get((last.name, last.dataset), ())
    return any(each.said.more_to_come for each in alike[-2:])


def _is_about_a_model(job: Job, results: Sequence[Result]) -> bool:
    """It trains or quantizes one, says how it is set up, or scores it in several ways."""
    subjects = {(each.said.name, each.said.dataset) for each in results}
    worked = job.training.place or job.quantizations.runs or job.bars.items
    return bool(worked or job.settings.items or len(subjects) > 1)


def _is_at_its_total(job: Job) -> bool:
    whole = job.training.counter.whole()
    return whole is not None and whole[0] >= whole[1]


def _outside_training(
    job: Job, statements: Sequence[Statement], *, through: bool
) -> Iterator[Statement]:
    moved = job.training.moved.offset if job.training.moved else None
    if _is_of_an_earlier_quantization(job, statements):
        moved = None
    for each in statements:
        if moved is None or each.said.occasion is not Occasion.ANY:
            yield each
        elif statements[0].place.offset < moved:  # it is periodic
            if through and each.place.offset > moved:
                yield each
        elif through or split_of(each.said.name) != "validation":
            yield each


def _is_of_an_earlier_quantization(job: Job, statements: Sequence[Statement]) -> bool:
    """A job that quantizes and then trains has said all of these before its training."""
    began, last = job.training.began, statements[-1]
    return (
        began is not None
        and last.place.offset < began.offset
        and split_of(last.said.name) != "validation"
        and any(run.began.offset < began.offset for run in job.quantizations.runs.values())
    )


def _placed(statement: Statement, spans: Sequence[_Span]) -> Result | None:
    """None for a figure of a model that is half quantized."""
    said, place = statement
    begun = [span for span in spans if span.first.offset <= place.offset]
    if begun and place.offset < begun[-1].last.offset and said.occasion is Occasion.ANY:
        return None
    if named := [span for span in begun if _is_named(span.run, said)]:
        return Result(said, place, named[-1].run)
    if BASELINE.search(f"{said.name} {said.model}") or (spans and not begun):
        return Result(said, place, baseline=True)
    return Result(said, place, begun[-1].run if begun else None)


def _outlasts_the_layers(result: Result) -> bool:
    return result.baseline or result.said.occasion is not Occasion.ANY


def _is_named(run: Run, said: ResultStated) -> bool:
    """`model-Q4_K_M.gguf` is of the run that made Q4_K_M, wherever it was evaluated."""
    scheme = run.facts.scheme
    if not (scheme and said.model) or BASELINE.search(said.name):
        return False
    return bool(re.search(rf"(?i)(?<![a-z0-9]){re.escape(scheme)}(?!\w)", said.model))


def _unless_running(results: Iterable[Result]) -> Iterator[Result]:
    groups: dict[tuple[int, str | None, str | None], list[Result]] = {}
    for each in results:
        groups.setdefault((id(each.run), each.said.model, each.said.variant), []).append(each)
    for group in groups.values():
        closing = [each for each in group if each.said.occasion is Occasion.CLOSING]
        # A script may say a figure twice, once rounded.
        distinct = {f"{each.said.value:.6g}": each for each in closing or group}
        if closing or len(distinct) <= _A_FEW_TIMES:
            yield from distinct.values()


def _without_guessed_runs(results: list[Result]) -> list[Result]:
    """Where several models are evaluated after one run, their order does not say which is its."""
    models: dict[tuple[int, str, str | None], set[str | None]] = {}
    for each in results:
        key = id(each.run), each.said.name, each.said.dataset
        models.setdefault(key, set()).add(each.said.model)
    return [
        each._replace(run=None)
        if each.run
        and len(models[id(each.run), each.said.name, each.said.dataset]) > 1
        and not _is_named(each.run, each.said)
        else each
        for each in results
    ]


def _last_validation(job: Job) -> Iterator[Result]:
    for name, metric in job.metrics.items.items():
        measure, value = measure_of(name), metric.series.last
        held_out = split_of(name) in ("validation", "test")
        if held_out and measure and not measure.is_vague and value is not None:
            yield Result(ResultStated(name, value, occasion=Occasion.FOOTER), metric.place)


def _without_repeats(results: list[Result]) -> Iterator[Result]:
    """A footer, the last validation and a summing-up say again, less exactly, what was said."""

    def gist(said: ResultStated) -> tuple[int | None, str]:
        measure = measure_of(said.name)
        return measure and measure.precedence, f"{said.value / (100 if said.percent else 1):.3f}"

    stated = [each.said for each in results if each.said.occasion is not Occasion.FOOTER]
    own = {gist(said) for said in stated} | {gist(replace(said, percent=False)) for said in stated}
    of_a_dataset = {(each.said.name, each.said.value) for each in results if each.said.dataset}
    named = set()
    for each in results:
        if not each.said.dataset and (each.said.name, each.said.value) in of_a_dataset:
            continue
        if each.said.occasion is not Occasion.FOOTER:
            yield each
        elif gist(each.said) not in own and (each.said.name, gist(each.said)) not in named:
            named.add((each.said.name, gist(each.said)))
            yield each
