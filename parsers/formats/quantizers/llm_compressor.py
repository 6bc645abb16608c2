"""llm-compressor: GPTQ, AWQ, SmoothQuant and SparseGPT, from its first releases on."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.bars import Progress
from jobwatch.model.quantization import WITHDRAWN, Figures, LayerId, RunFacts, TensorQuantized
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import Example
from jobwatch.parsers.formats.quantizers.quantizer import MODULE, Quantizer
from jobwatch.parsers.layer_names import is_a_depth, layer_path, locate
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import NUMBER

_SAID = re.compile(
    rf"""
      (?:METRIC(?:\ *+\|\ \S{{1,200}}+)?|\|\ compress\ \|\ INFO)\ -
      \ (?: time\ (?P<time>{NUMBER}) | error\ (?P<error>{NUMBER})
                   | Compressed\ module\ size:\ (?P<size>{NUMBER})\ MB )
    | (?:Quantizing|Sparsifying)\ (?P<module>{MODULE})\ using\ \d{{1,12}}(?:\.0)?\ samples
    | (?:INFO|:compress_module:\d++)\ -\ Compressing\ (?P<compressed>[\w.]{{1,400}})\.\.\.
    | Quantizing\ \d{{1,9}}\ module\(s\):\ \[(?P<batch>[^\]]*+)
    | Smoothing\ with\ (?P<smoothed>{MODULE})
    | Grid\ search\ for\ (?P<searched>{MODULE}):
    | =====\ Compressing\ layer\ (?P<layers>\d{{1,9}}/\d{{1,9}})
    | \((?P<subgraphs>\d{{1,9}}/\d{{1,9}})\):\ Calibrating
    | Inferred\ `\w{{1,40}}`\ for\ `(?P<modifier>\w{{1,40}})Modifier`
    | Compression\ lifecycle\ (?P<lifecycle>reset|finalized)
    """,
    re.VERBOSE,
)
_BEST_ERROR = re.compile(rf"best_error=({NUMBER})")
_PLAN = re.compile(r"scheme='(\w{1,40})'|weights=QuantizationArgs\(num_bits=(\d{1,2})")
_RANK = re.compile(r"\[Rank \d{1,6}\]")
_NAME = re.compile(rf"'({MODULE})'")
# Early releases print a module's layer twice.
_DOUBLED = re.compile(r"^(.{1,100}?\.\d{1,9}\.)\1")
_LARGEST_BATCH = 1_024


class LlmCompressor(Quantizer):
    name = "llm-compressor"
    tool = "llm-compressor"
    reads = "each module's error and time under GPTQ, AWQ, SmoothQuant and SparseGPT"
    checked_against = "real output"
    literals = (
        *("METRIC ", "| compress |", "Quantizing ", "Sparsifying ", " - Compressing "),
        *("Smoothing with ", "Grid search for ", "===== Compressing layer ", "): Calibrating"),
        *("Inferred `", "Compression lifecycle ", "Initialized modifier: "),
    )
    examples = (
        Example(
            "2025-08-01T12:00:00.000000+0000 | IndependentPipeline | INFO - Inferred `SequentialPipeline` for `GPTQModifier`\n"
            "(2/3): Calibrating: 100%|██████████| 64/64 [00:02<00:00, 32.00it/s]\n"
            "2025-08-01T12:00:03.000000+0000 | compress_modules | INFO - Quantizing model.layers.1.mlp.fc1 using 64 samples\n"
            "2025-08-01T12:00:04.000000+0000 | compress | METRIC - time 0.75s\n"
            "2025-08-01T12:00:04.000100+0000 | compress | METRIC - error 55.25\n"
            "2025-08-01T12:00:04.000200+0000 | compress | METRIC - GPU 0 | usage: 9.00% | total memory: 48 GB\n"
            "2025-08-01T12:00:04.000300+0000 | compress | METRIC - Compressed module size: 8.5 MB\n"
            "2025-08-01T12:00:09.000000+0000 | finalize | INFO - Compression lifecycle finalized for 1 modifiers",
            {
                "outcome": "succeeded",
                "gpus": [],
                "quantizations": [
                    {
                        "scheme": "GPTQ",
                        "layers_total": 2,
                        "seconds": 9,
                        "layers": [{"index": 1, "tensors": 1, "error": 55.25, "seconds": 0.75}],
                    }
                ],
            },
            also=("tqdm",),
        ),
        one_run(
            "".join(
                f"({n + 2}/13): Calibrating: 100%|██| 64/64 [00:02<00:00, 32.00it/s]\n"
                f"INFO - Quantizing model.layers.{n}.mlp.fc1 using 64 samples\n"
                for n in range(2)
            ),
            also=("tqdm",),
            layers_total=12,
        ),
        one_run(  # the file that it writes by itself
            "2026-02-01 12:00:01.000 | DEBUG    | llmcompressor.core.lifecycle:initialize:103 - Initialized modifier: config_groups=None targets=['Linear'] scheme='W4A16'\n"
            "2026-02-01 12:00:02.000 | INFO     | llmcompressor.pipelines.independent.pipeline:IndependentPipeline:43 - Inferred `SequentialPipeline` for `GPTQModifier`\n"
            "2026-02-01 12:00:03.000 | INFO     | llmcompressor.modifiers.gptq.base:compress_modules:250 - Quantizing model.layers.2.mlp.fc1 using 64 samples\n"
            "2026-02-01 12:00:04.000 | METRIC   | llmcompressor.utils.metric_logging:compress:120 - time 0.75s\n"
            "2026-02-01 12:00:04.000 | METRIC   | llmcompressor.utils.metric_logging:compress:122 - error 55.25",
            scheme="GPTQ W4A16",
            layers=[{"index": 2, "error": 55.25, "seconds": 0.75}],
        ),
        one_run(
            "[Rank 0] 2026-04-01T12:00:00.1000 | compress_module_list | INFO - Quantizing 2 module(s): ['model.layers.0.mlp.fc1', 'model.layers.1.mlp.fc1']\n"
            "[Rank 1] 2026-04-01T12:00:00.2000 | compress_module_list | INFO - Quantizing 1 module(s): ['model.layers.0.mlp.fc2']\n"
            "[Rank 0] 2026-04-01T12:00:03.1000 | GPTQ | METRIC - time 3.00s\n"
            "[Rank 0] 2026-04-01T12:00:03.1000 | GPTQ | METRIC - error 20.00\n"
            "[Rank 0] 2026-04-01T12:00:03.1000 | GPTQ | METRIC - Accelerator 0 | usage: 9.00% | total memory: 48.0 Gb\n"
            "[Rank 0] 2026-04-01T12:00:03.1000 | GPTQ | METRIC - time 3.00s\n"
            "[Rank 0] 2026-04-01T12:00:03.1000 | GPTQ | METRIC - error 10.00",
            layers=[
                {"tensors": 2, "error": 10, "seconds": 1.5},
                {"tensors": 1, "error": 20, "seconds": 1.5},
            ],
        ),
        one_run(
            "2024-10-01T12:00:00.000000+0000 | _apply_smoothing | INFO - Smoothing with model.layers.0.input_layernorm\n"
            "===== Compressing layer 1/16  =====\n"
            "2024-10-01T12:00:05.000000+0000 | compress_module | INFO - Compressing model.layers.0.model.layers.0.mlp.fc1...\n"
            "2024-10-01T12:00:06.000000+0000 | compress | METRIC - time 0.50\n"
            "2024-10-01T12:00:06.000000+0000 | compress | METRIC - error 4.50",
            layers_total=16,
            layers=[{"index": 0, "tensors": 1, "error": 4.5}],
        ),
        one_run(
            "Grid search for model.layers.5.mlp.fc1:  50%|█████     | 10/20 [00:02<00:02,  5.00it/s, best_error=2.500e-05]",
            also=("tqdm",),
            layers=[{"index": 5, "tensors": 0, "error": 2.5e-5}],
        ),
    )

    def __init__(self) -> None:
        self._batches: dict[str, tuple[list[str], int]] = {}
        """By writer: the modules that still await results, and how many shared the time."""
        self._measured: dict[str, str] = {}
        """By writer: the module whose results are being printed."""
        self._modifiers: list[str] = []
        self._layer: LayerId | None = None
        self._subgraph = ""
        self._plan: str | None = None
        """The weights' scheme, which only its own log file tells."""

    def parse(self, line: Line) -> Iterator[Event]:
        if "Initialized modifier: " in line.text and (plan := _PLAN.search(line.text)):
            self._plan = plan[1] or f"{plan[2]}-bit"
            return
        said = _SAID.search(line.text)
        if said and said.lastgroup == "subgraphs":  # a log line may be glued to the bar
            yield from self._count_subgraphs(said["subgraphs"])
            said = _SAID.search(line.text, said.end())
        if said is None or said.lastgroup is None:
            return
        kind, value = said.lastgroup, said[said.lastgroup]
        if kind in ("time", "error", "size"):
            yield from self._result(_writer(line), kind, float(value))
        elif value == "reset":
            self.running, self._plan = False, None
        elif value == "finalized":
            if self.running:
                yield from self.end(line)
        elif kind != "subgraphs":
            yield from self.ensure_begun()
            yield from self._work(line, kind, value)

    def begin(self, facts: RunFacts | None = None) -> Event:
        self._batches, self._measured, self._modifiers, self._layer = {}, {}, [], None
        return super().begin(facts)

    def _count_subgraphs(self, counter: str) -> Iterator[Event]:
        if counter != self._subgraph:
            self._subgraph = counter
            number, total = map(int, counter.split("/"))
            yield Progress(self.tool, number, total, "subgraph")

    def _work(self, line: Line, kind: str, value: str) -> Iterator[Event]:
        if kind == "modifier":
            self._modifiers = list(dict.fromkeys([*self._modifiers, value]))[:8]
            scheme = f"{' + '.join(self._modifiers)} {self._plan or ''}".strip()
            yield self.describe(RunFacts(scheme=scheme))
        elif kind == "layers":
            number, total = map(int, value.split("/"))
            yield self.describe(RunFacts(layers_total=total))
            yield Progress(self.tool, number, total, "layer")
        elif kind in ("smoothed", "searched"):
            layer, name = locate(value)
            best = _BEST_ERROR.search(line.text)
            figures = Figures(error=float(best[1]) if best else None)
            yield from self._enter(layer, "smoothing")
            yield TensorQuantized(
                self.tool,
                layer,
                f"smooth {name}",
                figures,
                False,
                group=True,
                path=layer_path(value),
            )
        else:
            names = _NAME.findall(value) if kind == "batch" else [_DOUBLED.sub(r"\1", value)]
            phase = "pruning" if "Sparsifying " in line.text else "quantizing"
            yield from self._announce(_writer(line), names[-_LARGEST_BATCH:], phase)

    def _announce(self, writer: str, names: list[str], phase: str) -> Iterator[Event]:
        if writer in self._batches or len(self._batches) < caps.RANKS:
            self._batches[writer] = names, len(names)
            self._measured.pop(writer, None)
        for name in names:
            event = self.tensor(name, Figures(), done=False)
            yield from self._enter(event.layer, phase)
            yield event

    def _enter(self, layer: LayerId | None, phase: str) -> Iterator[Event]:
        """Modifiers take turns within each layer, or make a pass each."""
        if layer:
            if (total := self._depth_by_subgraphs(layer)) is not None:
                yield self.describe(RunFacts(layers_total=total))
            if self._layer is None or layer < self._layer:
                yield self.describe(RunFacts(phase=phase))
            self._layer = layer

    def _depth_by_subgraphs(self, layer: LayerId) -> int | None:
        """Where each layer is one, the embedding or the head is the only other. Each module may be."""
        number, total = map(int, (self._subgraph or "0/0").split("/"))
        if layer.tower != "text":
            return None
        if number - layer.number in (1, 2):
            return total - 1 if layer.number or is_a_depth(total - 1) else None
        return WITHDRAWN if (layer.number, number) == (0, 3) else None

    def _result(self, writer: str, kind: str, value: float) -> Iterator[Event]:
        """Results name no module. A batch's come last module first, each with the batch's time."""
        waiting, size = self._batches.get(writer, ([], 0))
        if kind == "time" and waiting:
            self._measured[writer] = waiting.pop()
        elif kind == "time":
            self._measured.pop(writer, None)
        name = self._measured.get(writer)
        if name is None or not self.running:
            return
        if kind == "time":
            yield self.tensor(name, Figures(seconds=value / size))
        elif kind == "error":
            yield self.tensor(name, Figures(error=value))
        else:  # whatever the line says, it is measured before the weights are packed
            yield self.tensor(name, Figures(bytes_before=round(value * 1e6, 0)))


def _writer(line: Line) -> str:
    rank = _RANK.search(line.text)
    return line.place.origin.label + (rank[0] if rank else "")
