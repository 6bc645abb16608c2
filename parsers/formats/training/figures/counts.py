"""Which of a line's fields are its epoch and its step."""

from typing import NamedTuple

from jobwatch.model.training.inner_loop import Counted
from jobwatch.parsers.formats.training.figures import vocabulary as known
from jobwatch.parsers.formats.training.figures.fields import Field
from jobwatch.parsers.formats.training.figures.layout import Layout
from jobwatch.parsers.formats.training.figures.vocabulary import words_of

_LONGEST_INITIALS = 2


class _Count(NamedTuple):
    """Sorts the likeliest step first: one with a total, then `global_step`, `step`, `iter`."""

    vague: bool
    preference: int
    slot: int
    total: int
    within_epoch: bool


class Counts:
    def __init__(self, layout: Layout, fields: list[Field]) -> None:
        self._layout, self._fields = layout, fields
        self._steps: list[_Count] = []
        self._unnamed: Field | None = None
        self._may_be_episode = False
        self.by_episodes = any(_named(words_of(each.name))[-1:] == ["episode"] for each in fields)

    def take(self, each: Field, following: Field | None, *, begun: bool, evaluating: bool) -> bool:
        """Whether the field is a count."""
        if each.unit or each.factor < 0:
            return False
        layout, words = self._layout, words_of(each.name)
        named = _named(words)
        last = named[-1] if named else ""
        whole_run = "global" in words or "updates" in words
        if "total" in named and (self.by_episodes or "timestep" in last):
            whole_run = True
        elif _is_an_amount(each, named) or (self.by_episodes and last == "steps" and not whole_run):
            return False
        opens = not (named or begun) and _opens_with_epoch(each, following)
        if opens or last in known.EPOCH:
            if (not layout.epoch or self._may_be_episode) and (last != "epochs" or each.total):
                self._may_be_episode = last == "ep"
                layout.epoch, layout.total_epochs = each.value, each.total
            return True
        preference = known.STEP_PREFERENCE.get(last)
        after_epoch = layout.epoch and not each.name and each.lead.strip() == ","
        if preference is None and (named or not (each.total or after_epoch)):
            if not (evaluating or layout.has_results) and _may_count(each, named):
                self._unnamed = self._unnamed if self._unnamed and not each.total else each
            return False
        if not evaluating and not self._is_a_score(each):
            preference = -1 if whole_run else 3 if preference is None else preference
            within_epoch = bool(layout.epoch) and not whole_run
            # Loggers put `(0/4)` before a message for its rank, so any named count comes first.
            vague = not each.total or (not each.name and each.lead.endswith("("))
            self._steps.append(_Count(vague, preference, each.value, each.total, within_epoch))
        return True

    def choose(self) -> None:
        layout = self._layout
        if self._steps:
            _, preference, layout.step, layout.total_steps, layout.within_epoch = min(self._steps)
            layout.counted = Counted(max(preference, 0))
        elif self._unnamed:
            layout.unnamed_count, layout.unnamed_total = self._unnamed.value, self._unnamed.total

    def _is_a_score(self, each: Field) -> bool:
        """In `Acc: 67% (335/500) 4/391`, the first ratio is one and the second is not."""
        if each.name or "[" in each.lead or not self._layout.metrics:
            return False
        return not (each is self._fields[-1] and each.lead.strip() == ")")


def _named(words: list[str]) -> list[str]:
    """`batch` out of `train batch idx`, and `epoch` out of `Epoch(val)`."""
    named = [word for word in words if word not in known.TRAINING]
    if named and named[-1] in known.NUMBERING:
        named.pop()
    return named[:-1] if named and named[-1] in known.VALIDATION else named


def _is_an_amount(each: Field, named: list[str]) -> bool:
    joined = words_of(each.name.rpartition(" ")[2])
    if named and joined[-1:] == named[-1:] and not known.OF_A_COUNTER.issuperset(joined[:-1]):
        return True
    return not known.NO_COUNTER.isdisjoint(named[-2:-1])


def _opens_with_epoch(each: Field, following: Field | None) -> bool:
    """`Train: 3 [50/900]`, `[3/10][50/900]` and `[3, 2000]` name neither counter."""
    if following is None:
        return False
    if each.total or each.name:
        counts_steps = following.name.lower() in ("", *known.STEP_PREFERENCE)
        return counts_steps and bool(following.total)
    if each.lead.strip() == ",":  # amid a list: `mean: [0.5, 0.4, 0.3]`
        return False
    return not following.name and (following.lead.strip(), following.unit) == (",", "")


def _may_count(each: Field, named: list[str]) -> bool:
    """`[200]`, `i=200` or `Processed 200/900`."""
    name = "".join(named)
    if each.total:
        return name == "progress" or known.IDENTITY.isdisjoint(named)
    return len(name) <= _LONGEST_INITIALS and name not in ("lr", "k")
