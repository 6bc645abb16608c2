"""A quantization run: how far it is, its layer map, and the tensor in hand."""

import sys
from copy import copy
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.binding import Binding, BindingType

from jobwatch import units
from jobwatch.analysis.layers.grid import measures_of
from jobwatch.analysis.layers.outliers import outliers
from jobwatch.analysis.progress import MainProgress, Work
from jobwatch.model.quantization import Quantizations, Run
from jobwatch.report import digests, palette
from jobwatch.report.drawing import Piece, joined, percent, speed, spread, tally, text, time_left
from jobwatch.report.overrides import override_of
from jobwatch.tui.arrangement import Rows
from jobwatch.tui.panels import quantization_tables as tables
from jobwatch.tui.panels.layer_map import LEGEND, LayerMap
from jobwatch.tui.panels.panel import Listing, Panel, gauge_line
from jobwatch.tui.panels.quantization_choice import Choice
from jobwatch.tui.scene import Scene

_BEST_RUNS = 8
_BEST_MAP_ROWS = 18
_AROUND_THE_NAME = len("╭─ Quantization ·  ─╮")


class _Data(NamedTuple):
    section: Quantizations
    progress: MainProgress | None
    seconds_left: float | None
    over: bool
    was_the_job: bool
    """The job is over, and trained nothing."""

    @property
    def runs(self) -> list[Run]:
        return list(self.section.runs.values())


class QuantizationPanel(Panel[_Data]):
    TITLE = "Quantization"
    PRIORITY = 3
    HINTS = (("← →", "layer"), ("m", "measure"))
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "measure"),
        Binding("r", "run"),
        Binding("x", "experts"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._choice = Choice()
        self._mapped: tuple[Run, Choice, LayerMap] | None = None

    @property
    def shown_run(self) -> Run | None:
        return self._choice.run(self.data.runs) if self.data else None

    @property
    def title(self) -> str:
        return run.title if (run := self.shown_run) else self.TITLE

    def pick(self, scene: Scene) -> _Data | None:
        section = scene.view.job.quantizations
        if not (run := section.runs.newest()):
            return None
        progress = None if run.finished else scene.status.progress_of(Work.QUANTIZING)
        status = scene.status
        left = status.seconds_left if progress else None
        was_the_job = status.over and scene.view.job.training.place is None
        return _Data(section, progress, left, status.over, was_the_job)

    def activity_at(self) -> int:
        """In a job that is over, a map says more than the bars of packing and saving."""
        if not self.data:
            return -1
        run = self.data.runs[-1]
        return sys.maxsize if self.data.was_the_job and measures_of(run) else run.place.offset

    def wants(self, data: _Data, width: int) -> Rows:
        run, count = self._choice.run(data.runs), len(data.runs)
        if not _has_map(run):
            return Rows(3, min(count, _BEST_RUNS) + 1, count + 1) if count > 1 else Rows()
        others = 1 + len(self._last_lines(run, width))
        return Rows(others + 2, others + min(self._map(run).height, _BEST_MAP_ROWS))

    def captions(self, data: _Data) -> tuple[Piece, Piece]:
        run, count = self._choice.run(data.runs), len(data.runs)
        if not _has_map(run):
            return None, units.counted(count, "run")
        which = f"r: run {count - self._choice.runs_back % count} of {count}" if count > 1 else None
        note = joined(self._legend(run), which, digests.run_layers(run), by="   ")
        return digests.run_name(run, self.app.size.width - _AROUND_THE_NAME), note

    def body(self, data: _Data, width: int, height: int) -> list[Text]:
        run = self._choice.run(data.runs)
        if not _has_map(run):
            return tables.runs(data.runs[-max(height - 1, 1) :], data.over).lines(width)
        layer_map, layer = self._map(run), self._choice.layer(run)
        below = self._last_lines(run, width)
        room = height - 1 - len(below)
        if layer and layer.tensors and room > 2 * layer_map.height + len(layer.tensors):
            below += tables.tensors(layer)[0].lines(width)
            room = height - 1 - len(below)
        cells = layer_map.lines(width, room, layer.id if layer else None, marked=self.has_focus)
        return [self._progress(data, run, width), *cells, *below]

    def digest(self, data: _Data, width: int) -> Text:
        runs = data.runs
        count = units.counted(len(runs), "run") if len(runs) > 1 else None
        mark = palette.step("done" if runs[-1].finished else "running", data.over)
        return text(mark, " ", joined(count, digests.quantization(runs[-1])))

    def details(self, data: _Data) -> Listing:
        runs = data.runs
        if not (layer := self._choice.layer(self._choice.run(runs))):
            return Listing(self.titled(), tables.runs(runs, data.over), [run.began for run in runs])
        title = self.titled(tables.layer_name(layer), tables.layer_figures(layer))
        return Listing(title, *tables.tensors(layer), keys="← →: layer · ")

    def sideways(self, steps: int) -> bool:
        if not self.data or not (run := self._choice.run(self.data.runs)).layers:
            return False
        self._choice.step(run, steps)
        self.watch_data()
        return True

    def action_measure(self) -> None:
        if self.data:
            self._choice.next_measure(self._choice.run(self.data.runs))
            self._reshape()

    def action_run(self) -> None:
        self._choice.next_run()
        self._reshape()

    def action_experts(self) -> None:
        self._choice.experts_open = not self._choice.experts_open
        self._reshape()

    def _reshape(self) -> None:
        self.watch_data()
        self.post_message(self.Reshaped())

    def _map(self, run: Run) -> LayerMap:
        """Walking every tensor is costly, so the map is kept until the run or the choice moves."""
        choice = self._choice
        if not self._mapped or self._mapped[:2] != (run, choice):
            layer_map = LayerMap(run, choice.measure(run), experts_open=choice.experts_open)
            self._mapped = run, copy(choice), layer_map
        return self._mapped[2]

    def _legend(self, run: Run) -> Text:
        layer_map = self._map(run)
        outlier = LEGEND["outlier"] if outliers(run) else None
        experts = "x: experts" if layer_map.has_experts and self.has_focus else None
        return joined(layer_map.legend(), outlier, experts, by="  ")

    def _progress(self, data: _Data, run: Run, width: int) -> Text:
        if run.finished:
            return joined(("✓ finished", palette.GOOD), digests.run_results(run))
        if not (progress := data.progress) or run is not data.runs[-1]:
            done, total = run.layers_done, run.facts.layers_total
            layers = digests.run_layers(run) or "no layer yet"
            facts = joined(run.facts.phase, layers, digests.run_results(run))
            return gauge_line(done / total if total else None, facts, width, palette.ACTIVE)
        facts = joined(
            (percent(progress.fraction), palette.STRONG) if progress.fraction else None,
            None if run.facts.phase == "quantizing" else run.facts.phase,
            tally(progress.done, progress.total, progress.unit)
            if progress.done or progress.total
            else "in the first layer",
            speed(progress.rate, progress.unit),
            time_left(data.seconds_left),
        )
        return gauge_line(progress.fraction, facts, width, palette.ACTIVE)

    def _last_lines(self, run: Run, width: int) -> list[Text]:
        """The worst outlier, which is the chosen layer's if that has one; else the layer."""
        found, layer = outliers(run), self._choice.layer(run)
        if not found:
            return [self._layer_line(run)]
        browsing = self.has_focus and self._choice.layers_on is not None
        its_own = (each for each in found if browsing and layer and each.layer == layer.id)
        worst = text(
            palette.LEVELS["warning"], " ", tables.outlier_line(run, next(its_own, found[0]))
        )
        if override_of(run).setting:
            does = " copies an override" if worst.cell_len + 22 <= width else " override"
            worst = spread(worst, text(("o", palette.STRONG), (does, palette.FAINT)), width)
        return [worst, self._layer_line(run)] if self.has_focus else [worst]

    def _layer_line(self, run: Run) -> Text:
        browsing = self.has_focus and self._choice.layers_on is not None
        if run.current and run.in_hand and not browsing and not run.finished:
            return tables.tensor_line(run.current, run.in_hand)
        if not (layer := self._choice.layer(run)):
            return text()
        state = "done" if layer.done else "in hand"
        return joined(tables.layer_name(layer), tables.layer_figures(layer) or state)


def _has_map(run: Run) -> bool:
    return bool(run.layers or run.facts.layers_total)
