"""Results in words: the one that the top line quotes, and the table of all."""

import math
from collections.abc import Sequence

from rich.text import Text

from jobwatch import units
from jobwatch.analysis.results import Result, baseline_of, main_result, precedence, results_of
from jobwatch.model.job import Job
from jobwatch.model.quantization import Run
from jobwatch.report import palette
from jobwatch.report.drawing import Piece, fitted, joined, shortened, text
from jobwatch.report.table import Column, Table
from jobwatch.verdict.status import Status

_COLUMNS = (
    Column("model", shrinks=True),
    Column("data set", shrinks=True),
    Column("result", shrinks=True),
    Column("value", right=True),
    Column(""),
    Column("vs baseline", right=True, optional=True),
    Column("bits", right=True, optional=True),
    Column("size", right=True, optional=True),
)
_LONGEST_LABEL = 36


def listed(job: Job, status: Status) -> list[Result]:
    return results_of(job, succeeded=status.outcome == "succeeded")


def foremost(results: Sequence[Result], most: int) -> list[Result]:
    """For a small space: those that people quote, in the log's order."""
    main = main_result(results)
    quoted = sorted(results, key=lambda each: (each is not main, precedence(each)))[:most]
    return sorted(quoted, key=lambda each: each.place.offset)


def answer(job: Job, status: Status, *, brief: bool = False) -> Text | None:
    """What a finished job came to. A training run with no other result has its loss."""
    results = listed(job, status)
    if result := main_result([each for each in results if not each.baseline]):
        others = {each.said.dataset for each in results} - {result.said.dataset, None}
        more = f"and {len(others)} other sets" if len(others) > 1 and not brief else None
        return joined(
            in_words(result, results, brief=brief), more and (more, palette.FAINT), by=" "
        )
    training = job.training
    for name, curve in (("validation loss", training.validation_loss), ("loss", training.loss)):
        if curve.last is not None:
            return text(f"{name} ", (units.number(curve.last), palette.STRONG))
    return None


def in_words(result: Result, among: Sequence[Result], *, brief: bool = False) -> Text:
    """`Q4_K_M wikitext2 perplexity 6.25 ± 0.04`."""
    model = _model(result) if _has_models(among) else None
    label = fitted(joined(model, result.said.dataset, _name(result, model), by=" "), _LONGEST_LABEL)
    return joined(label, _value(result), None if brief else _error(result), by=" ")


def table(shown: Sequence[Result], among: Sequence[Result], *, headed: bool = True) -> Table:
    """Where a log has several quantizations, each result has its own size and bits beside it."""
    has_models = _has_models(among)
    has_runs = len({id(each.run) for each in among if each.run}) > 1
    decimals = max(map(_decimals, shown), default=0)
    rows: list[list[Piece]] = []
    for each in shown:
        said, run = each.said, each.run if has_runs else None
        model = _model(each) if has_models else None
        rows.append(
            [
                model,
                said.dataset,
                joined(_name(each, model), said.variant and (said.variant, palette.FAINT), by=" "),
                text(_value(each), " " * (decimals - _decimals(each))),
                _error(each),
                change(each, among),
                *_cost(run, worded=not headed),
            ]
        )
    return Table(_COLUMNS, rows, headed)


def _has_models(results: Sequence[Result]) -> bool:
    return len({(id(each.run), each.said.model, each.baseline) for each in results}) > 1


def _model(result: Result) -> str | None:
    run, model = result.run, result.said.model
    if result.baseline:
        return "baseline"
    if run and (run.facts.scheme or not model):
        return run.product
    return model and shortened(model, 28)


def _name(result: Result, model: str | None) -> str:
    """Without what its model already says."""
    return result.said.name.removeprefix(f"{model} ") if model else result.said.name


def _value(result: Result) -> tuple[str, str]:
    value = result.said.value
    style = palette.STRONG if math.isfinite(value) else palette.BAD
    return units.number(value) + "%" * result.said.percent, style


def _decimals(result: Result) -> int:
    """How many cells its value takes from the point on."""
    return len(_value(result)[0].lstrip("-0123456789,"))


def _error(result: Result) -> Piece:
    error = result.said.error
    return None if error is None else (f"± {units.number(float(f'{error:.3g}'))}", palette.FAINT)


def change(result: Result, among: Sequence[Result]) -> str | None:
    before = baseline_of(result, among)
    ratio = result.said.value / before.said.value if before and before.said.value else math.nan
    if not math.isfinite(ratio):
        return None
    return f"{ratio - 1:+.1%}" if ratio < 2 else f"{units.number(round(ratio, 1))}×"


def _cost(run: Run | None, *, worded: bool) -> tuple[Piece, Piece]:
    bits, size = (run.facts.bits_per_weight, run.facts.bytes_after) if run else (None, None)
    return (
        f"{bits:.3g}{' bits' * worded}" if bits else None,
        units.memory(size) if size else None,
    )
