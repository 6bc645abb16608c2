"""Named figures, with their history."""

from operator import ne

from msgspec import Struct, field

from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.section import Capped, Event, Section
from jobwatch.model.series import Series
from jobwatch.model.skimmed import Column, Skimmed

# A bare number is known for the step only once it has risen.
_REPORTS_BEFORE_A_STEP = 2


class Measured(Event, frozen=True):
    values: dict[str, float]
    moment: tuple[float | None, float] | None = None
    """The epoch and step, if known. Ranks that report the same one add one value between them."""
    lingers: bool = False
    """A bar shows them, and is redrawn more often than they change."""
    own_step: int | None = None
    """The run's step, where no loss comes with these figures to lend them its own."""


class Metric(Struct):
    place: Place
    series: Series = field(default_factory=Series)
    moment: tuple[float | None, float] | None = None
    curve: Series | None = None
    """Over the run's steps, if it always came with its own. The x of `series` counts reports."""

    def add_to_curve(self, step: int, value: float) -> None:
        curve = self.curve = self.curve or Series()
        if step == curve.end:
            curve.revise(step, value)
            return
        if step < (curve.end or 0):
            curve.cut(step)
        curve.add(step, value)


class Metrics(Section):
    handles = (Measured,)

    items: Capped[str, Metric] = field(default_factory=lambda: Capped(caps.METRICS, "metrics"))
    _shown: dict[str, str] = field(default_factory=dict)
    """The lingering values, as text so that a NaN equals itself."""

    def apply(self, event: Measured, place: Place) -> None:
        if event.lingers:
            shown, self._shown = self._shown, {name: repr(v) for name, v in event.values.items()}
            if shown == self._shown:
                return
        items, moment = self.items, event.moment
        for name, value in event.values.items():
            metric = items.get(name)
            if metric is None:
                if not items.admits(name):
                    continue
                metric = items[name] = Metric(place)
            series = metric.series
            if moment and moment == metric.moment:
                series.revise(series.count - 1, value)
            else:
                series.add(series.count, value)
            metric.place, metric.moment = place, moment
            if event.own_step is None:
                metric.curve = None
            elif metric.curve or series.count <= _REPORTS_BEFORE_A_STEP + 1:
                metric.add_to_curve(event.own_step, value)

    def may_skim(self, skimmed: Skimmed) -> bool:
        items = self.items
        if skimmed.lingering and not self._are_all_shown(skimmed):
            return False
        if items.refused:
            return items.keys().isdisjoint(skimmed.other_metrics)
        return not skimmed.other_metrics and skimmed.metrics.keys() <= items.keys()

    def skim(self, skimmed: Skimmed) -> None:
        columns = self._changes(skimmed.metrics) if skimmed.lingering else skimmed.metrics
        for name, column in columns.items():
            if column.values and (metric := self.items.get(name)):
                values = column.last_words() if column.stepped else column.values
                first = metric.series.count
                metric.series.extend(range(first, first + len(values)), values, column.values)
                if metric.curve and column.stepped:
                    steps = [column.steps[at] for at in column.firsts]
                    metric.curve.extend(steps, values, column.values)
                metric.place = skimmed.place(column.rows[-1])
                if metric.moment and column.stepped:
                    metric.moment = (metric.moment[0], column.steps[-1])

    def _are_all_shown(self, skimmed: Skimmed) -> bool:
        """Whether each line has each of the values that linger, and no others."""
        rows = [column.rows for column in skimmed.metrics.values()]
        return skimmed.metrics.keys() == self._shown.keys() and rows == rows[:1] * len(rows)

    def _changes(self, columns: dict[str, Column]) -> dict[str, Column]:
        lines = list(zip(*(column.values for column in columns.values()), strict=True))
        changed = list(
            map(ne, [tuple(float(self._shown[name]) for name in columns), *lines], lines)
        )
        self._shown = {name: repr(column.values[-1]) for name, column in columns.items()}
        return {name: column.only(changed) for name, column in columns.items()}
