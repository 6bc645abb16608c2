"""Works out a line's Layout. A job repeats a few lines, so this is cached."""

from functools import lru_cache

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.parsers.formats.training.figures import vocabulary as known
from jobwatch.parsers.formats.training.figures.counts import Counts
from jobwatch.parsers.formats.training.figures.fields import Field, fields_of
from jobwatch.parsers.formats.training.figures.layout import Layout
from jobwatch.parsers.formats.training.figures.losses import Loss, loss_of, objective_of, the_loss
from jobwatch.parsers.formats.training.figures.template import SLOT, template_of
from jobwatch.parsers.formats.training.figures.timing import timing_of
from jobwatch.parsers.formats.training.figures.vocabulary import (
    Scope,
    lone_words,
    scope_of,
    words_of,
)

_NO_REPORT = re.compile(
    rf"""
      \ --[a-z] | ^\ *+(?:\+\ |\#\ |wandb:|File\ ")
    | \b(?:print|assert|raise)[ (] | Error: \ [A-Za-z]{{1,20}}\ [a-z] | Warning: | ==\ ?{SLOT} | {SLOT}\ \*\ [a-z(]
    | ^\ *+train_loss\ ++=\ ++{SLOT}$  # a row of a closing summary: the whole run's mean
    | (?i: ^(?:(?!(?:poch|step)\W{{0,3}}{SLOT}).){{0,400}}?(?:quantiz|gptq)
         | \b(?:layer|block)s\ \|
         | ^(?:(?!loss).){{0,300}}?\b(?:layer|blocks?|layers(?![:=]))[ ._:='"]{{0,4}}(?:\d|{SLOT})
         | ^(?:(?!loss).){{0,300}}?\b(?:improved?|saved|saving|loaded|loading|(?:resum|restor)(?:e[ds]?|ing))\b
           (?![\ :=]{{1,4}}(?:time|{SLOT}\ ?m?s\b))
         | loss\ (?:decreased|increased|improved)\ (?:\(|from)
         | ^\W{{0,9}}(?:new\ )?best\b(?!\ loss) )
    """,
    re.VERBOSE,
)
_CLOSING_SCOPE = re.compile(r" *+(?:[(\[](\w{1,12})[)\]]|on (?:the )?(\w{1,12}) (?:set|data))\W*+")
# A serial number in a name (`task_1042`) changes what no number means.
_SERIAL = re.compile(r"[0-9]{3,}")
_FIRST_STAND_IN = 100
_LONGEST_NAME = 48
_MOST_NAME_WORDS = 7


@lru_cache(maxsize=1024)
def layout_of(texts: tuple[str, ...]) -> Layout | None:
    """For a line with `texts` between its numbers. None if it is no report of figures."""
    serials: dict[str, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        return serials.setdefault(found[0], str(_FIRST_STAND_IN + len(serials)))

    layout = _survey(tuple(_SERIAL.sub(stand_in, text) for text in texts))
    if layout is None or not serials:
        return layout
    serial = {stand_in: digits for digits, stand_in in serials.items()}
    metrics = {
        _SERIAL.sub(lambda found: serial.get(found[0], found[0]), name): slot
        for name, slot in layout.metrics.items()
    }
    return replace(layout, metrics=metrics)


@lru_cache(maxsize=256)
def _survey(texts: tuple[str, ...]) -> Layout | None:
    template = template_of(texts)
    if _NO_REPORT.search(template):
        return None
    fields, rest = fields_of(template)
    if not fields:
        return None
    return _Surveyor(fields, rest).layout


class _Surveyor:
    """Walks over a line's fields once, and fills in a Layout."""

    def __init__(self, fields: list[Field], rest: str) -> None:
        self.layout = Layout(loose_words=len(lone_words(rest)))
        closing = _CLOSING_SCOPE.fullmatch(rest)
        said = words_of(closing[1] or closing[2]) if closing else []
        self._scope: Scope | None = scope_of(said)
        self._scopes_named: set[Scope | None] = set()
        self._begun = False
        self._vague = False
        self._about_loss = False
        self._testing = _is_test(said)
        self._counts_batches = any(each.total and "poch" not in each.name for each in fields)
        self._bare_losses = _has_bare_losses(fields, rest)
        self._trains = any(_is_a_training_loss(each.name) for each in fields)
        self._counts = Counts(self.layout, fields)
        self._losses: dict[bool, list[Loss]] = {False: [], True: []}
        for at, each in enumerate(fields, 1):
            # A percentage after a count only says it again.
            self._take(each, next((f for f in fields[at:] if f.name or f.unit != "%"), None))
        self._counts.choose()
        self._choose_losses()
        self.layout.learns |= bool(self.layout.grad_norm) or self.layout.loss_is_named_training
        self.layout.timing = timing_of(fields, stepped=bool(self.layout.step))

    @property
    def _is_evaluating(self) -> bool:
        """A line with a training loss counts the training, though a logger be named `test`."""
        return self._scope == "validation" and (self._begun or not self._trains)

    def _take(self, each: Field, following: Field | None) -> None:
        layout, words = self.layout, words_of(each.name)
        loose = lone_words(each.lead)
        around = loose + lone_words(each.name)
        if (scope := scope_of(around)) and "best" not in words:
            self._scope, self._testing = scope, _is_test(around)
        layout.learns |= not known.LEARNING_RATE.isdisjoint(words)
        if not self._begun:
            layout.scope = self._scope
        layout.loose_words = len(loose) + (0 if "INFO" in each.lead else layout.loose_words)
        for slot, factor in ((each.value, each.factor), (each.total, each.total_factor)):
            if factor != 1:
                layout.factors.append((slot, factor))
        if words in (["rank"], ["gpu"], ["global", "rank"]) and not each.unit:
            if not self._begun or (words != ["gpu"] and not layout.metrics):
                layout.rank = each.value
        elif self._counts.take(each, following, begun=self._begun, evaluating=self._is_evaluating):
            layout.opens_with_counter |= not self._begun
            self._begun = True
        elif not each.total or words[-1:] == ["loss"]:
            self._take_figure(each, following)

    def _take_figure(self, each: Field, following: Field | None) -> None:
        layout, name = self.layout, _without_prose(each)
        if not name:
            if each.unit.endswith(("/s", "/sec")) and each.unit[0] != "/" and self._begun:
                layout.metrics.setdefault(each.unit, each.value)
            return
        words = words_of(name)
        present = frozenset(words)
        if known.is_no_metric(name, words):
            return
        # `loss: train 0.5, val 0.6` says `loss` only once.
        bare_scope = len(words) == 1 and scope_of(words) is not None
        carried = bare_scope and (self._about_loss or "loss" in lone_words(each.lead))
        carried |= bare_scope and self._bare_losses and self._begun
        self._about_loss = carried or not known.LOSS.isdisjoint(present) or words == ["cost"]
        is_quality = self._about_loss or not known.QUALITY.isdisjoint(present)
        is_result = is_quality or not known.SPEED.isdisjoint(present)
        if not known.VAGUE_QUALITY.isdisjoint(present) and len(words) <= 2:
            self._vague = True
            is_result |= self._counts.by_episodes
        if not (self._begun or is_result or each.assigned):
            return
        scope = self._scope_of(words)
        if is_quality and scope == "validation" and scope_of(words) is None:
            name = f"val {name}"
        if each.unit and each.unit[0] != "/" and not is_quality and "(" not in name:
            name = f"{name} ({each.unit})"
        layout.metrics.setdefault(name[-_LONGEST_NAME:], each.value)
        layout.has_results |= is_result or (len(layout.metrics) > 1 and self._vague)
        self._begun |= is_result
        if self._about_loss:
            # A meter prints `loss 0.7 (1.1)`: of an evaluation, only the mean so far counts.
            metered = self._counts_batches and layout.scope == "validation"
            if metered and following and following.lead.strip() == "(" and following.factor > 0:
                each = each if following.name or following.unit or following.total else following
            tested = _is_test(words) if scope_of(words) else self._testing
            held_out = scope == "validation"
            if not each.unit and (
                loss := loss_of(each.value, words, scope, tested=tested and held_out)
            ):
                self._losses[held_out].append(loss)
        elif "".join(words).endswith(("gradnorm", "gradientnorm", "gnorm")) or words == ["norm"]:
            layout.grad_norm = layout.grad_norm or each.value
        elif scope != "validation" and not each.unit:
            self._losses[False] += filter(None, [objective_of(each.value, words, scope)])

    def _scope_of(self, words: list[str]) -> Scope | None:
        """After `Train Acc` and `Val Acc`, a line's only `Loss` is of neither name."""
        if own := scope_of(words):
            self._scopes_named.add(own)
            return own
        paired = len(self._scopes_named) > 1 and self._about_loss and not self._losses[False]
        return None if paired else self._scope

    def _choose_losses(self) -> None:
        layout = self.layout
        if chosen := the_loss(self._losses[False]):
            layout.loss, layout.loss_kind = chosen.slot, chosen.kind
            layout.loss_is_named_training = chosen.named_training
            layout.loss_name = " ".join(sorted(chosen.part))
        if chosen := the_loss(self._losses[True]):
            layout.validation_loss, layout.held_out = chosen.slot, chosen.held_out


def _has_bare_losses(fields: list[Field], rest: str) -> bool:
    """Whether `train 3.1 | val 3.2` are losses: elsewhere they may as well be accuracies."""
    said = set(words_of(" ".join([rest, *(f"{f.lead} {f.name} {f.unit}" for f in fields)])))
    by_steps = "lr" in said and said & {"step", "iter"} and not said & known.EPOCH
    return not said & {"loss", "acc", "accuracy"} and bool(
        by_steps or said & known.OF_A_LANGUAGE_MODEL
    )


def _is_a_training_loss(name: str) -> bool:
    words = words_of(name)
    return "loss" in words and scope_of(words) == "training"


def _is_test(words: list[str]) -> bool:
    return not known.TEST.isdisjoint(words)


def _without_prose(each: Field) -> str:
    """`loss` out of `finished with a loss of`; nothing out of `did not improve from`."""
    words = each.name.split()
    if len(words) > 1 and words[-1] == "of":
        words.pop()
    if not each.assigned:
        cut = max((at for at, word in enumerate(words) if word.lower() in known.FILLER), default=-1)
        words = words[cut + 1 :]
        if len(words) > 3:
            return ""
    while words and (words[0].lower() in known.FILLER or words[0] in ("INFO", "DEBUG")):
        del words[0]
    return " ".join(words) if len(words) <= _MOST_NAME_WORDS else ""
