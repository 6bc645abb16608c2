"""GPTQ-for-LLaMa, which draws a table for each layer, and Intel Neural Compressor's GPTQ."""

import re
from collections.abc import Iterator

from jobwatch.model.endings import Finished
from jobwatch.model.quantization import Figures
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import KEEP_READING, Example
from jobwatch.parsers.formats.quantizers.quantizer import MODULE, LayerByLayer
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import NUMBER

_LAYER = re.compile(r"Quantizing layer (\d{1,9}) ?/ ?(\d{1,9})\.\.$")
_MODULE = re.compile(r"Quantizing layer ([A-Za-z][\w.]{0,200})$")
_ROW = re.compile(rf"\| ({MODULE}) *+\| ({NUMBER}) *+\|[^|]*+\|[^|]*+\| ({NUMBER}) *+\|")
_RESULT = re.compile(rf"\b(time|error) ({NUMBER})$")


class GptqForLlama(LayerByLayer):
    name = "gptq-for-llama"
    tool = "GPTQ"
    scheme = "gptq"
    reads = (
        "GPTQ-for-LLaMa's tables and Intel Neural Compressor's lines: each module's error and time"
    )
    checked_against = "source"
    literals = ("Quantizing layer ", "Packing ...", "Done.", "Quantization done")
    examples = (
        one_run(
            "Quantizing layer 3/20..\n"
            "+------------------+--------------+------------+-----------+-------+\n"
            "|       name       | weight_error | fp_inp_SNR | q_inp_SNR | time  |\n"
            "+==================+==============+============+===========+=======+\n"
            "| self_attn.v_proj | 410.500      | -          | -         | 0.250 |\n"
            "| mlp.down_proj    | 66.125       | -          | -         | 1.000 |\n"
            "+------------------+--------------+------------+-----------+-------+",
            layers_total=20,
            layers=[{"index": 2, "tensors": 2, "error": 410.5, "seconds": 1.25}],
        ),
        Example(
            "2025-01-09 14:00:00 [INFO] Quantizing layer 2 / 2..\n"
            "2025-01-09 14:00:03 [INFO] Quantizing layer mlp.fc_in\n"
            "2025-01-09 14:00:05 [INFO] time 2.00\n"
            "2025-01-09 14:00:05 [INFO] error 93.5\n"
            "2025-01-09 14:00:06 [INFO] Quantization done",
            {
                "outcome": "succeeded",
                "quantizations": [{"layers": [{"index": 1, "error": 93.5, "seconds": 2}]}],
            },
            also=("closing-lines",),
        ),
    )

    _awaited: str | None = None
    """The writer whose next line was asked for."""
    _in_hand = ""
    _packing = False

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.text, line.place.origin.label
        awaited = writer == self._awaited
        if awaited:
            self._awaited = None
        if layer := _LAYER.search(text):
            self._in_hand = ""
            yield from self.count(line, int(layer[1]), int(layer[2]))
        elif not self.running:
            if self._packing and text == "Done.":
                self._packing = False
                yield Finished(text)
            return
        elif text == "Packing ...":
            self._packing = True
            yield self.close()
            return
        elif text.endswith("Quantization done"):
            yield from self.end(line)
            return
        elif module := _MODULE.search(text):
            self._in_hand = module[1]
            yield self.module(self.index, module[1], Figures(), done=False)
        elif not awaited:
            return
        elif row := _ROW.match(text):
            yield self.module(
                self.index, row[1], Figures(error=float(row[2]), seconds=float(row[3]))
            )
        elif self._in_hand and (result := _RESULT.search(text)):
            value = float(result[2])
            figures = Figures(seconds=value) if result[1] == "time" else Figures(error=value)
            yield self.module(self.index, self._in_hand, figures)
        elif not text.startswith(("+-", "+=", "|")):
            return
        self._awaited = writer
        yield KEEP_READING
