"""Finds the step of a line that has no word for it."""

from msgspec import Struct
from msgspec.structs import replace

from jobwatch.model.training.inner_loop import Counted
from jobwatch.parsers.formats.training.figures.reading import Reading

_MOST_LOOSE_WORDS = 2
# A rank's number may be above the last one too, but not by so much.
_SURE_STRIDE = 10


class UnnamedCount(Struct):
    """In `[200] loss 0.5` or `i=200 loss=0.5`, the number is the step once it is seen to rise."""

    believed: bool = False
    _slot: int = 0
    _count: int = 0
    _epoch: float | None = None
    _rose: bool = False

    def counted(self, reading: Reading, count: int, total: int | None) -> Reading:
        layout, trained = reading.layout, reading.trained
        is_report = (layout.has_results or layout.loss) and layout.loose_words <= _MOST_LOOSE_WORDS
        if not is_report or count > (total or count):
            return reading
        if not self.believed:
            alike = (layout.unnamed_count, trained.epoch) == (self._slot, self._epoch)
            stride = count - self._count if alike else 0
            self.believed = stride >= _SURE_STRIDE or (stride > 0 and self._rose)
            self._slot, self._count, self._epoch = layout.unnamed_count, count, trained.epoch
            self._rose = stride > 0
        if not self.believed or layout.unnamed_count != self._slot:
            return reading
        within_epoch = trained.epoch is not None
        trained = replace(trained, step=count, total_steps=total, within_epoch=within_epoch)
        return reading._replace(trained=replace(trained, counted=Counted.UNNAMED))
