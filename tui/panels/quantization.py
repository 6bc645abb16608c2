"""A quantization run: how far it is, its layer map, and the tensor in hand."""

from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.binding import Binding, BindingType

from jobwatch import units
from jobwatch.analysis.outliers import outliers
from jobwatch.analysis.progress import MainProgress
from jobwatch.model.quantization import Layer, Quantizations, Run
from jobwatch.report import digests, palette
from jobwatch.report.drawing import Piece, count_of, joined, percent, sparkline, text, time_left
from jobwatch.tui.panels import quantization_tables as tables
from jobwatch.tui.panels.layer_map import LEGEND, MEASURES, LayerMap, measured
from jobwatch.tui.panels.panel import Listing, Panel, gauge_line
from jobwatch.tui.scene import Scene

_MOST_RUNS = 8
_WORTH_A_TREND = 1.1


class _Data(NamedTuple):
    section: Quantizations
    progress: MainProgress | None
    seconds_left: float | None

    @property
    def runs(self) -> list[Run]:
        return list(self.section.runs.values())


class QuantizationPanel(Panel[_Data]):
    TITLE = "Quantization"
    PRIORITY = 3
    HINTS = (("← →", "layer"), ("m", "measure"))
    BINDINGS: ClassVar[list[BindingType]] = [Binding("m", "measure"), Binding("r", "run")]

    _runs_back = 0
    _layers_on: int | None = None
    _measure: str | None = None
    _drawn: tuple[object, list[Text]] = (None, [])

    def pick(self, scene: Scene) -> _Data | None:
        section = scene.view.job.quantizations
        if not (run := section.runs.newest()):
            return None
        progress = None if run.finished else scene.progress_of("quantizing", run.facts.phase)
        return _Data(section, progress, scene.status.seconds_left if progress else None)

    def activity_at(self) -> int:
        return self.data.runs[-1].place.offset if self.data else -1

    def wants(self, data: _Data, width: int) -> tuple[int, int]:
        run = self._run(data)
        if not _has_map(run):
            return 3, min(len(data.runs), _MOST_RUNS) + 1
        rows = len(self._map(run, width))
        return min(rows, 4) + 2, rows + 2 + len(_trends(run, width))

    def captions(self, data: _Data) -> tuple[Piece, Piece]:
        run, count = self._run(data), len(data.runs)
        if not _has_map(run):
            return None, units.counted(count, "run")
        which = f"r: run {count - self._runs_back % count} of {count}" if count > 1 else None
        by = self._measure and f"by {MEASURES[self._measure][0]}"
        return digests.run_name(run), joined(which, by, digests.run_layers(run))

    def body(self, data: _Data, width: int, height: int) -> list[Text]:
        run = self._run(data)
        if not _has_map(run):
            return tables.runs(data.runs[-max(height - 1, 1) :]).lines(width)
        cells = self._map(run, width)[: height - 2]
        trends = _trends(run, width)[: height - 2 - len(cells)]
        return [self._progress(data, run, width), *cells, *trends, self._last_line(run)]

    def digest(self, data: _Data, width: int) -> Text:
        runs = data.runs
        count = units.counted(len(runs), "run") if len(runs) > 1 else None
        return joined(count, digests.quantization(runs[-1]))

    def details(self, data: _Data) -> Listing:
        if not (layer := self._layer(self._run(data))):
            runs = data.runs
            return Listing(self.titled(), tables.runs(runs), [run.began for run in runs])
        title = self.titled(tables.layer_name(layer), tables.layer_figures(layer))
        return Listing(title, *tables.tensors(layer), keys="← →: layer · ")

    def sideways(self, steps: int) -> bool:
        if not self.data or not (layers := _layers(run := self._run(self.data))):
            return False
        at = next(n for n, layer in enumerate(layers) if layer is self._layer(run))
        self._layers_on = min(max(at + steps, 0), len(layers) - 1)
        self.watch_data()
        return True

    def action_measure(self) -> None:
        if self.data:
            known = [None, *(name for name in MEASURES if measured(self._run(self.data), name))]
            at = known.index(self._measure) if self._measure in known else 0
            self._measure = known[(at + 1) % len(known)]
            self.watch_data()

    def action_run(self) -> None:
        self._runs_back, self._layers_on = self._runs_back + 1, None
        self.watch_data()

    def _run(self, data: _Data) -> Run:
        return data.runs[-1 - self._runs_back % len(data.runs)]

    def _layer(self, run: Run) -> Layer | None:
        """The one that the user chose, else the one in hand."""
        if not (layers := _layers(run)):
            return None
        if self._layers_on is not None:
            return layers[min(self._layers_on, len(layers) - 1)]
        numbered = [layer for layer in layers if layer.id] or layers
        return max(numbered, key=lambda layer: layer.place.offset)

    def _map(self, run: Run, width: int) -> list[Text]:
        layer = self._layer(run) if self.has_focus else None
        chosen = layer.id if layer else None
        key = (id(run), run.place, width, chosen, self._measure)
        if key != self._drawn[0]:
            flagged = {outlier.layer for outlier in outliers(run)}
            lines = LayerMap(run, flagged, self._measure, chosen).lines(width)
            legend = LEGEND[: 4 if flagged else 3] if not self._measure else []
            self._drawn = (
                key,
                _with_legend(lines, legend if flagged or not run.finished else [], width),
            )
        return self._drawn[1]

    def _progress(self, data: _Data, run: Run, width: int) -> Text:
        if run.finished:
            return joined(("✓ finished", palette.GOOD), digests.run_results(run))
        if not (progress := data.progress) or run is not data.runs[-1]:
            done, total = sum(layer.done for layer in run.layers.values()), run.facts.layers_total
            facts = joined(run.facts.phase, digests.run_layers(run), digests.run_results(run))
            return gauge_line(done / total if total else None, facts, width, palette.ACTIVE)
        facts = joined(
            (percent(progress.fraction), palette.STRONG) if progress.fraction else None,
            run.facts.phase,
            count_of(progress.done, progress.total, progress.unit),
            units.rate(progress.rate, progress.unit) if progress.rate else None,
            time_left(data.seconds_left),
        )
        return gauge_line(progress.fraction, facts, width, palette.ACTIVE)

    def _last_line(self, run: Run) -> Text:
        browsing = self.has_focus and self._layers_on is not None
        if run.current and run.in_hand and not browsing and not run.finished:
            return tables.tensor_line(run.current, run.in_hand)
        layer = self._layer(run)
        return joined(tables.layer_name(layer), tables.layer_figures(layer)) if layer else text()


def _has_map(run: Run) -> bool:
    return bool(run.layers or run.facts.layers_total)


def _layers(run: Run) -> list[Layer]:
    numbered = [layer for _, layer in sorted(run.layers.items())]
    return [*numbered, run.unnumbered] if run.unnumbered and numbered else numbered


def _trends(run: Run, width: int) -> list[Text]:
    lines = []
    for measure, (name, written) in MEASURES.items():
        # A layer in hand has only part of its sum.
        values = [v for key, v in measured(run, measure).items() if run.layers[key].done]
        if len(values) > 2 and max(values) > min(values) * _WORTH_A_TREND:
            span = f"{written(min(values))} to {written(max(values))}"
            spark = sparkline(values, width - len(span) - 18)
            label = f"{name} by layer".ljust(16)
            lines.append(text((label, palette.FAINT), (spark, palette.ACTIVE), "  ", span))
    return lines


def _with_legend(lines: list[Text], legend: list[Text], width: int) -> list[Text]:
    """The legend stands to the right of the map, where it fits."""
    if not lines or not legend:
        return lines
    each = -(-len(legend) // len(lines))
    keys = [joined(*legend[n * each : (n + 1) * each], by="  ") for n in range(len(lines))]
    start = width - max(key.cell_len for key in keys)
    if start < max(line.cell_len for line in lines) + 2:
        return lines
    pairs = zip(lines, keys, strict=True)
    return [text(line, " " * (start - line.cell_len), key) for line, key in pairs]
