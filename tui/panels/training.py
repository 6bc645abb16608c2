"""Training: the step, the time left and the loss."""

import math
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.binding import Binding, BindingType

from jobwatch import units
from jobwatch.analysis.history import Happening
from jobwatch.analysis.lead_figures import LeadFigure, lead_figures
from jobwatch.analysis.learning import Learning, learning_of
from jobwatch.analysis.progress import MainProgress, Work
from jobwatch.comparison.run import Run
from jobwatch.model.bars import Bar
from jobwatch.model.metrics import Metrics
from jobwatch.model.series import Point, Series
from jobwatch.model.training import Training
from jobwatch.report import digests, history, palette
from jobwatch.report.bar_roles import is_part_of_training
from jobwatch.report.drawing import Piece, gauge, joined, percent, sparkline, speed, text, time_left
from jobwatch.tui.arrangement import Rows
from jobwatch.tui.panels.chart import RESUME_MARK, chart
from jobwatch.tui.panels.figures import metrics_listing
from jobwatch.tui.panels.panel import Listing, Panel, gauge_line
from jobwatch.tui.scene import Scene

_LEAST_CHART_ROWS = 5
_BEST_CHART_ROWS = 14
_MOST_CHART_ROWS = 40
_CHART_SECONDS = 2
_ROOM_FOR_NOTES = 100
_EARLIER_COLOUR = "gray"


class _Data(NamedTuple):
    training: Training
    metrics: Metrics
    progress: MainProgress | None
    seconds_left: float | None
    interlude: Bar | None
    resumes: list[float]
    learning: Learning
    beat: int
    """Changes every few seconds. A chart is costly, so a busy one is redrawn only then."""
    earlier: Run | None
    stand_ins: tuple[LeadFigure | None, LeadFigure | None]
    """What is drawn in place of the two losses, in a run that has neither."""

    @property
    def curves(self) -> tuple[Series, Series]:
        trained, held_out = self.stand_ins
        return (
            trained.curve if trained else self.training.loss,
            held_out.curve if held_out else self.training.validation_loss,
        )


class TrainingPanel(Panel[_Data]):
    TITLE = "Training"
    PRIORITY = 2
    HINTS = (("L", "log scale"),)
    BINDINGS: ClassVar[list[BindingType]] = [Binding("L,s", "scale")]

    _log_scale = False
    _chart: list[Text]
    _chart_of: tuple[object, int, int] = (None, 0, 0)

    def pick(self, scene: Scene) -> _Data | None:
        job = scene.view.job
        if job.training.place is None or not digests.training(job.training):
            return None
        progress = scene.status.progress_of(Work.TRAINING)
        left = scene.status.seconds_left if progress else None
        events = scene.status.history.events
        resumes = [each.x for each in events if each.kind is Happening.RESUMED and each.x]
        beat = int(scene.now / _CHART_SECONDS)
        has_losses = job.training.loss.count or job.training.validation_loss.count
        return _Data(
            job.training,
            job.metrics,
            progress,
            left,
            _interlude(scene),
            resumes,
            learning_of(job.training),
            beat,
            scene.against and scene.against.earlier,
            (None, None) if has_losses else lead_figures(job.metrics),
        )

    def activity_at(self) -> int:
        place = self.data and self.data.training.place
        return place.offset if place else -1

    def wants(self, data: _Data, width: int) -> Rows:
        training, rows = data.training, len(self._head(data, width))
        if _worth_a_chart(data):
            best = max(min(_BEST_CHART_ROWS, width // 6), _LEAST_CHART_ROWS)
            return Rows(rows + _LEAST_CHART_ROWS, rows + best, rows + _MOST_CHART_ROWS)
        return Rows() if training.step is None and training.epoch is None else Rows(rows, rows)

    def captions(self, data: _Data) -> tuple[Piece, Piece]:
        meanwhile = None
        if bar := data.interlude:
            meanwhile = joined("meanwhile", gauge(bar.fraction, 8), digests.bar(bar), by=" ")
        return None, joined(meanwhile, "log scale" if self._log_scale else None)

    def body(self, data: _Data, width: int, height: int) -> list[Text]:
        head, training = self._head(data, width), data.training
        trained, held_out = data.curves
        room, points = height - len(head), trained.count + held_out.count
        if room < 4 or not _worth_a_chart(data):
            return head
        shape, drawn_points, beat = (width, room, self._log_scale), *self._chart_of[1:]
        hardly_changed = beat == data.beat and drawn_points < points < drawn_points * 1.2
        if shape != self._chart_of[0] or not (points == drawn_points or hardly_changed):
            curves = [
                (_so_far(data.earlier, training), "·", _EARLIER_COLOUR),
                (trained.points(), "braille", palette.ACTIVE),
                (held_out.points(), "•", palette.SECOND),
            ]
            self._chart = chart(curves, width, room, self._log_scale, data.resumes)
            self._chart_of = shape, points, data.beat
        return head + self._chart

    def digest(self, data: _Data, width: int) -> Text:
        line = digests.training(data.training)
        losses = [loss for _, loss in data.curves[0].points()]
        spark = sparkline(losses, max(min(width - line.cell_len - 2, 20), 1))
        return text(line, "  ", (spark, palette.ACTIVE))

    def details(self, data: _Data) -> Listing:
        return metrics_listing(self.titled("every metric"), data.metrics)

    def action_scale(self) -> None:
        self._log_scale = not self._log_scale
        self.watch_data()

    def _head(self, data: _Data, width: int) -> list[Text]:
        training, progress = data.training, data.progress
        fraction = progress.fraction if progress else None
        if fraction is None and training.step is not None and training.total_steps:
            fraction = min(training.step / training.total_steps, 1)
        facts = joined(
            (percent(fraction), palette.STRONG) if fraction is not None else None,
            digests.training_position(training),
            speed(progress.rate, progress.unit) if progress else None,
            time_left(data.seconds_left),
        )
        learning, low = data.learning, training.loss.low
        crowded = width < _ROOM_FOR_NOTES and training.validation_loss.count
        lowest = (
            None
            if crowded or low in (None, training.loss.last)
            else f"lowest {units.number(low or 0)}"
        )
        trained, held_out = data.stand_ins
        losses = joined(
            trained and _loss(f"━ {trained.name}", trained.curve, palette.ACTIVE, None),
            held_out and _loss(f"• {held_out.name}", held_out.curve, palette.SECOND, None),
            _loss("━ loss", training.loss, palette.ACTIVE, lowest),
            _validation(training.validation_loss, learning),
            history.trend(learning),
            (f"{RESUME_MARK} resumed", palette.FAINT) if data.resumes else None,
            ("· before", palette.FAINT) if data.earlier and data.earlier.loss else None,
            by="   ",
        )
        colour = palette.GOOD if fraction == 1 else palette.ACTIVE
        return [line for line in (gauge_line(fraction, facts, width, colour), losses) if line]


def _worth_a_chart(data: _Data) -> bool:
    return sum(len(curve.points()) for curve in data.curves) > 2


def _so_far(earlier: Run | None, training: Training) -> list[Point]:
    """The earlier run's loss, never so far ahead that this run's is lost in a corner."""
    ahead = max((x for x, _ in training.loss.points()), default=0) * 3
    return [point for point in earlier.loss.points() if point[0] <= ahead] if earlier else []


def _interlude(scene: Scene) -> Bar | None:
    """The bar that the steps are waiting for."""
    job = scene.view.job
    bar, stepped = job.bars.items.newest(), job.training.place
    if not bar or not stepped or bar.finished or bar.place <= stepped:
        return None
    return bar if is_part_of_training(bar, job, scene.status) else None


def _validation(series: Series, learning: Learning) -> Text | None:
    best = history.best(learning) if learning.best_validation_loss != series.last else None
    return _loss("• validation", series, palette.SECOND, best)


def _loss(name: str, series: Series, colour: str, note: str | None) -> Text | None:
    if series.last is None:
        return None
    style = palette.STRONG if math.isfinite(series.last) else f"{palette.STRONG} {palette.BAD}"
    noted = (f" ({note})", palette.FAINT) if note else None
    return text((name, colour), " ", (units.number(series.last), style), noted)
