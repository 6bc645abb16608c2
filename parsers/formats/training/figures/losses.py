"""Which of a line's losses stand for the training's and the validation's."""

from typing import NamedTuple

from jobwatch.model.training.curves import HeldOut
from jobwatch.parsers.formats.training.figures import vocabulary as known
from jobwatch.parsers.formats.training.figures.layout import LossKind
from jobwatch.parsers.formats.training.figures.vocabulary import Scope

_SAYS_NO_PART = known.PLAIN_LOSS | known.TRAINING | known.VALIDATION | {"cost"}
_SUMS = frozenset(("total", "tot", "overall", "sum"))


class Loss(NamedTuple):
    """Sorts the likeliest first."""

    held_out: HeldOut
    kind: LossKind
    slot: int
    named_training: bool
    part: frozenset[str]
    """The words that tell it from the others: `kl` in `avg_kl_loss`."""
    summed: bool


def loss_of(slot: int, words: list[str], scope: Scope | None, *, tested: bool) -> Loss | None:
    if scope == "validation":  # a `final` training loss may be the whole run's mean
        words = [word for word in words if word != "final"]
    if words[-2:] == ["loss", "value"]:  # but a `value loss` is a critic's
        words = words[:-1]
    if not known.NO_LOSS.isdisjoint(words):
        return None
    others = frozenset(words) - _SAYS_NO_PART
    part = others - known.MEAN_LOSS
    return Loss(
        HeldOut.TEST if tested else HeldOut.VALIDATION,
        LossKind.TERM if part else LossKind.MEAN if others else LossKind.PLAIN,
        slot,
        scope == "training" or "epoch" in words,
        part,
        not _SUMS.isdisjoint(words),
    )


def objective_of(slot: int, words: list[str], scope: Scope | None) -> Loss | None:
    """A figure that is not called a loss: `nll`, `train_mse`, `L_pix`, or a bare `total`."""
    symbol = len(words) > 1 and words[0] == "l"
    rest = [word for word in words[symbol:] if word not in known.TRAINING | known.MEAN_LOSS]
    name, training = "".join(rest), scope == "training"
    summed = name in _SUMS
    usual = name in known.OBJECTIVES or (training and name in known.TRAINING_ERRORS)
    if not (symbol or summed or usual or name in known.PENALTIES):
        return None
    part = frozenset(() if summed else rest)
    return Loss(HeldOut.VALIDATION, LossKind.OBJECTIVE, slot, training, part, summed)


def the_loss(losses: list[Loss]) -> Loss | None:
    """The plainest one. Of several terms without their sum, none stands for the whole."""
    best = min(losses, default=None)
    if best is None or best.kind < LossKind.TERM:
        return best
    terms = [each for each in losses if each.held_out == best.held_out and each.kind == best.kind]
    if len(losses) > 2 and (whole := next((e for e in losses if e.summed and not e.part), None)):
        return whole._replace(kind=best.kind)
    if len(terms) == 1:
        no_whole = best.kind is LossKind.OBJECTIVE and best.part <= known.PENALTIES
        return None if no_whole else best
    # The sum is named as its terms are, less what tells them apart: `actor/loss`, `actor/kl_loss`.
    wholes = (e for e in terms if all(e.part < other.part for other in terms if other is not e))
    return next(wholes, None)
