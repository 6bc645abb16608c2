"""One layer of a model, and what quantizing did to its tensors."""

import math
from collections.abc import Iterable
from copy import copy
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import astuple

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.amounts import plausible
from jobwatch.model.place import Place

# `mlp.experts.17.up_proj`, and `ffn_up.17` in early GGUF files.
_EXPERT = re.compile(r"(?:experts?[._]|^ffn_[a-z]{2,4}\.)(\d{1,9})(?=\.|$)")
_ADDED_UP = ("bytes_before", "bytes_after", "seconds", "bits")


class LayerId(NamedTuple):
    tower: str
    """`text`, or another stack that counts from 0: `vision`, `audio`, `encoder`, `decoder`."""
    number: int


class Figures(Struct, gc=False):
    """What is known of one tensor or layer. None is unknown."""

    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    bytes_before: float | None = None
    bytes_after: float | None = None
    bits: float | None = None
    error: float | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        """An error that is no number is news; a size or a time like that is not."""
        if self.bytes_before is not None:
            self.bytes_before = plausible(self.bytes_before)
        if self.bytes_after is not None:
            self.bytes_after = plausible(self.bytes_after)
        if self.bits is not None:
            self.bits = plausible(self.bits)
        if self.seconds is not None:
            self.seconds = plausible(self.seconds)

    def __bool__(self) -> bool:
        return any(value is not None for value in astuple(self))

    def overlaps(self, other: "Figures") -> bool:
        pairs = zip(astuple(self), astuple(other), strict=True)
        return any(None not in pair for pair in pairs)

    def learn(self, news: "Figures") -> None:
        for at, value in enumerate(astuple(news)):
            if value is not None:
                setattr(self, self.__struct_fields__[at], value)


class Tensor(Struct, gc=False):
    """A row of a layer's table."""

    name: str
    figures: Figures
    done: bool
    place: Place
    count: int = 1
    """How many tensors it stands for: none for a group such as `attention`, many for experts."""


class Experts(Tensor):
    """One kind of module in all of a layer's experts, named like `mlp.experts.*.up_proj`.

    Sizes and seconds are sums, bits are the mean, and the error is the worst, whose place it keeps.
    """

    seen: int = 0
    """A bit for each expert."""
    added: dict[str, int] = field(default_factory=dict)
    """By figure, a bit for each expert whose share is in, so that a repeated line adds nothing."""
    errors: dict[int, float] = field(default_factory=dict)
    """By expert."""
    worst: int | None = None

    def fold_in(self, expert: int, news: Figures, place: Place) -> None:
        known, bit = self.figures, 1 << expert
        self.seen |= bit
        self.count = self.seen.bit_count()
        known.shape, known.dtype = news.shape or known.shape, news.dtype or known.dtype
        for name in _ADDED_UP:
            value, added = getattr(news, name), self.added.get(name, 0)
            if value is not None and not added & bit:
                self.added[name] = added | bit
                so_far = getattr(known, name) or 0
                step = (value - so_far) / (added.bit_count() + 1) if name == "bits" else value
                setattr(known, name, so_far + step)
        if news.error is not None and expert < caps.EXPERT_ERRORS:
            self.errors[expert] = news.error
        if news.error is not None and (known.error is None or _worse(news.error, known.error)):
            known.error, self.place, self.worst = news.error, place, expert
        elif known.error is None:
            self.place = place


class Layer(Struct, gc=False):
    id: LayerId | None
    place: Place
    own: Figures = field(default_factory=Figures)
    tensors: dict[str, Tensor] = field(default_factory=dict)
    done: bool = False
    stated_count: int | None = None
    """For a tool that counts a layer's tensors without naming them."""
    path: str | None = None
    """Its name in the model, such as `model.layers.3`, where the log gives it."""

    @property
    def tensor_count(self) -> int:
        return self.stated_count or sum(tensor.count for tensor in self.tensors.values())

    def figure(self, name: str) -> float | None:
        """The layer's own figure; else its tensors' worst error, mean bits, or sum."""
        own: float | None = getattr(self.own, name)
        if own is not None:
            return own
        known = [each for each in self.tensors.values() if getattr(each.figures, name) is not None]
        if not known:
            return None
        if name == "bits":
            return _mean_bits(known)
        values: list[float] = [getattr(tensor.figures, name) for tensor in known]
        return _worst(values) if name == "error" else sum(values)

    def note(self, name: str, news: Figures, place: Place, count: int) -> Tensor | None:
        """The row that took the news, or None if the table is full."""
        if tensor := self.tensors.get(name):
            tensor.figures.learn(news)
            tensor.place = place
            return tensor
        if ("expert" in name or name[-1:].isdigit()) and (expert := _EXPERT.search(name)):
            return self._note_expert(expert, news, place, count)
        if len(self.tensors) >= caps.TENSORS_PER_LAYER:
            return None
        tensor = self.tensors[name] = Tensor(name, copy(news), False, place, count)
        return tensor

    def _note_expert(
        self, expert: re.Match[str], news: Figures, place: Place, count: int
    ) -> Tensor | None:
        name = f"{expert.string[: expert.start(1)]}*{expert.string[expert.end(1) :]}"
        number, row = int(expert[1]), self.tensors.get(name)
        if number >= caps.EXPERTS or (not row and len(self.tensors) >= caps.TENSORS_PER_LAYER):
            return None
        if not isinstance(row, Experts):
            row = self.tensors[name] = Experts(name, Figures(), False, place)
        row.fold_in(number, news, place)
        row.count *= count
        return row


def _worse(error: float, than: float) -> bool:
    return error > than or math.isnan(error)


def _worst(errors: list[float]) -> float:
    return math.nan if any(map(math.isnan, errors)) else max(errors)


def _mean_bits(tensors: Iterable[Tensor]) -> float | None:
    """By size where the shapes are known, so that a small 32-bit norm counts for little."""
    bits = weights = 0.0
    for tensor in tensors:
        weight = tensor.count * math.prod(tensor.figures.shape or ())
        bits += weight * (tensor.figures.bits or 0)
        weights += weight
    return round(bits / weights, 4) if weights else None
