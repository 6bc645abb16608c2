"""The original GPTQ and SparseGPT scripts, and the many forks that kept their four bare lines."""

import re
from collections.abc import Iterator

from jobwatch.model.endings import Finished
from jobwatch.model.metrics import Measured
from jobwatch.model.quantization import Figures, RunFacts
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import KEEP_READING, Example
from jobwatch.parsers.formats.quantizers.quantizer import LayerByLayer
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import NUMBER

# A module's line comes before the one that says what it is, so only its name can bring it here.
_USUAL_MODULES = (
    *(" self_attn.", " self_attention.", " attn.", " attention.", " mlp.", " feed_forward."),
    *(" block_sparse_moe.", " mixer.", " fc1", " fc2"),
)
_MODULE = re.compile(r"(\d{1,9}) ([A-Za-z][\w.]{0,200})")
_VERB = re.compile(r"(Quantizing|Pruning) ?\.\.\.")
_RESULT = re.compile(rf"(time|error):? ({NUMBER})")
_BARE_FLOAT = re.compile(r"\d{1,12}\.\d{1,20}|nan|inf")
_NEXT_STEPS = ("Evaluating ...", "Packing ...", "sparsity sanity check ")
_AFTERWARDS = (*_NEXT_STEPS, "Perplexity: ", "Done.")
_PERPLEXITY = re.compile(rf"Perplexity: ({NUMBER})")


class GptqScripts(LayerByLayer):
    name = "gptq-scripts"
    tool = "GPTQ"
    reads = "the original GPTQ and SparseGPT scripts and their forks: each module's error and time"
    checked_against = "source"
    literals = (*_USUAL_MODULES, *_AFTERWARDS)
    examples = (
        one_run(
            "Starting ...\nReady.\n"
            "0 self_attn.out_proj\nQuantizing ...\ntime 0.25\nerror 19.5\n"
            "0 gate\nQuantizing ...\ntime 0.50\nerror 7.0\n"
            "1 self_attn.out_proj\nQuantizing ...",
            also=("closing-lines",),
            tool="GPTQ",
            layers_total=None,
            layers=[{"tensors": 2, "error": 19.5, "seconds": 0.75}, {"tensors": 1, "error": None}],
        ),
        Example(
            "0 fc1\nPruning ...\ntime 1.00\nerror 640.5\n1 fc1\nPruning ...\ntime 1.00\nerror 702.0\n"
            "31.5\nEvaluating ...\n0\n1\nPerplexity: 14.250000",
            {
                "quantizations": [{"tool": "SparseGPT", "layers_total": 2, "seconds": 31.5}],
                "metrics": {"perplexity": {"last": 14.25}},
            },
        ),
        Example(
            "0 attn.c_proj\nQuantizing ...\ntime 1.00\nerror 3.5\n1.25\nptb\nEvaluating ...\n0\n38.625",
            {"outcome": "succeeded", "metrics": {"perplexity": {"last": 38.625}}},
        ),
        Example(
            "5 mlp.up_proj\nQuantizing ...\ntime 2.00\nerror 88.0\nPacking ...\nmodel.layers.0.mlp.up_proj\nDone.",
            {"outcome": "succeeded", "quantizations": [{"layers_total": 6}]},
            also=("closing-lines",),
        ),
    )

    _awaited: str | None = None
    """The writer whose next line was asked for."""
    _named: tuple[int, str] | None = None
    _in_hand: tuple[int, str] | None = None
    _afterwards = ""
    """The line that began what the script does once the layers are through."""

    def parse(self, line: Line) -> Iterator[Event]:
        writer, text = line.place.origin.label, line.message
        awaited = writer == self._awaited
        if awaited:
            self._awaited = None
        module = _MODULE.fullmatch(text)
        if module and (awaited or f" {module[2]}".startswith(_USUAL_MODULES)):
            self._named, self._awaited = (int(module[1]), module[2]), writer
        elif self.index >= 0 and text.startswith(_AFTERWARDS):
            yield from self._afterword(line, text)
        elif awaited and self._afterwards and not self._named:
            yield from self._evaluation(writer, text)
        elif awaited:
            yield from self._after_name(line, text)
        if self._awaited == writer:
            yield KEEP_READING

    def _after_name(self, line: Line, text: str) -> Iterator[Event]:
        named, self._named = self._named, None
        if named and (verb := _VERB.fullmatch(text)):
            yield from self._take(line, named, "GPTQ" if verb[1] == "Quantizing" else "SparseGPT")
        elif named or not self._in_hand:
            return
        elif result := _RESULT.fullmatch(text):
            value = float(result[2])
            figures = Figures(seconds=value) if result[1] == "time" else Figures(error=value)
            yield self.module(*self._in_hand, figures)
        else:
            if _BARE_FLOAT.fullmatch(text):
                yield self.describe(RunFacts(seconds=float(text)))
            return
        self._awaited = line.place.origin.label

    def _take(self, line: Line, module: tuple[int, str], tool: str) -> Iterator[Event]:
        if tool != self.tool:
            self.tool, self.running = tool, False
        self._in_hand, self._afterwards = module, ""
        yield from self.reach(line, module[0])
        yield self.module(*module, Figures(), done=False)

    def _afterword(self, line: Line, text: str) -> Iterator[Event]:
        if text.startswith(_NEXT_STEPS):
            self._afterwards = text
            if text == "Evaluating ...":
                self._awaited = line.place.origin.label
            if self.running:
                yield self.close()
        elif self._afterwards == "Evaluating ..." and (perplexity := _PERPLEXITY.fullmatch(text)):
            yield from self._evaluation(line.place.origin.label, perplexity[1])
        elif self._afterwards == "Packing ..." and text == "Done.":
            yield Finished(text)

    def _evaluation(self, writer: str, text: str) -> Iterator[Event]:
        """The number of each layer as it is run, and then the perplexity."""
        if text.isdecimal():
            self._awaited = writer
        elif _BARE_FLOAT.fullmatch(text):
            yield Measured({"perplexity": float(text)})
            yield Finished(f"Perplexity: {text}")
