"""One cell for each layer of a model."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

from rich.text import Text

from jobwatch import units
from jobwatch.model.quantization import LayerId, Run
from jobwatch.report import palette
from jobwatch.report.drawing import Piece, height, sparkline, text

_DONE = ("▇", palette.GOOD)
_IN_HAND = ("▃", palette.ACTIVE)
_TO_COME = ("·", palette.FAINT)
_OUTLIER = ("!", f"{palette.STRONG} reverse {palette.BAD}")
_CHOSEN = ("◆", palette.STRONG)
LEGEND = {
    "done": text(_DONE, " done"),
    "in hand": text(_IN_HAND, " in hand"),
    "to come": text(_TO_COME, " to come"),
    "outlier": text(_OUTLIER, " outlier"),
    "chosen": text(_CHOSEN, " chosen"),
}
MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "error": ("error", units.number),
    "seconds": ("time", units.duration),
    "bytes_after": ("size", units.memory),
    "bits": ("bits", units.number),
}
"""By the name of the layer's figure: its name on the screen, and how it is written."""

_HEAT = ("blue", palette.ACTIVE, palette.GOOD, palette.CAUTION, palette.SECOND)
_GROUP = 10
_WORTH_A_TREND = 1.1


def measured(run: Run, measure: str) -> dict[LayerId, float]:
    figures = ((key, layer.figure(measure)) for key, layer in sorted(run.layers.items()))
    return {key: value for key, value in figures if value is not None and math.isfinite(value)}


def trends(run: Run, width: int) -> list[Text]:
    """A line for each measure that differs between the main tower's layers in a way of its own."""
    tower = _main_tower(run)
    lines: dict[str, Text] = {}
    for measure, (name, written) in MEASURES.items():
        values = [  # a layer in hand has only part of its sum
            value
            for key, value in measured(run, measure).items()
            if key.tower == tower and run.layers[key].done
        ]
        if len(values) > 2 and max(values) > min(values) * _WORTH_A_TREND:
            span = f"{written(min(values))} to {written(max(values))}"
            spark = sparkline(values, width - len(span) - 18), palette.ACTIVE
            label = f"{name} by layer".ljust(16), palette.FAINT
            lines[sparkline(values, _GROUP**2)] = text(label, spark, "  ", span)
    return list(lines.values())


def _main_tower(run: Run) -> str:
    towers = Counter(key.tower for key in run.layers)
    return "text" if "text" in towers else max(towers, key=towers.__getitem__, default="text")


@dataclass
class LayerMap:
    run: Run
    outliers: Collection[LayerId] = ()
    measure: str | None = None
    chosen: LayerId | None = None

    def lines(self, width: int) -> list[Text]:
        values = measured(self.run, self.measure) if self.measure else {}
        scale = min(values.values(), default=0), max(values.values(), default=0)
        towers = self._towers()
        names = {tower: "" if len(towers) == 1 else f"{tower} " for tower in towers}
        lead = max(map(len, names.values())) + len(str(max(towers.values()) - 1))
        lines = []
        cell, per_row = _grid(max(towers.values()), width - lead - 2)
        for tower, count in towers.items():
            for first in range(0, count, per_row):
                label = ("" if first else names[tower]).ljust(lead - len(str(first))) + str(first)
                pieces: list[Piece] = [(label + " ", palette.FAINT)]
                for number in range(first, min(first + per_row, count)):
                    glyph, style = self._cell(LayerId(tower, number), values, scale)
                    pieces.append(" " if number % _GROUP == 0 else None)
                    pieces += [(glyph * max(cell - 1, 1), style), " " if cell > 1 else None]
                lines.append(text(*pieces))
        return lines

    def _towers(self) -> dict[str, int]:
        """How many cells each has. A total that is not the sum of them all is the main one's."""
        counts = {key.tower: key.number + 1 for key in sorted(self.run.layers)}
        main, total = _main_tower(self.run), self.run.facts.layers_total or 0
        if not counts or total != sum(counts.values()):
            counts[main] = max(counts.get(main, 0), total)
        return counts

    def _cell(
        self, key: LayerId, values: dict[LayerId, float], scale: tuple[float, float]
    ) -> tuple[str, str]:
        layer = self.run.layers.get(key)
        if key == self.chosen:
            return _CHOSEN
        if key in self.outliers:
            return _OUTLIER
        if key in values:
            glyph = height(values[key], *scale)
            return glyph, _HEAT[(ord(glyph) - ord("▁")) * len(_HEAT) // 8]
        if layer is None or self.measure:
            return _TO_COME
        return _DONE if layer.done else _IN_HAND


def _grid(count: int, width: int) -> tuple[int, int]:
    """The width of a cell and the cells in a row: cells as large as two rows allow."""
    for cell, most_rows in ((5, 1), (4, 1), (3, 2), (2, 2), (1, count)):
        groups = max((width + 1) // (cell * _GROUP + 1), 1)
        rows = max(math.ceil(count / (groups * _GROUP)), 1)
        if rows <= most_rows and cell * min(count, _GROUP) <= width:
            break
    return cell, max(math.ceil(count / rows / _GROUP), 1) * _GROUP
