"""SpQR and AQLM."""

import re
from collections.abc import Iterator

from jobwatch.model.quantization import Figures
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.formats.quantizers.quantizer import MODULE, LayerByLayer
from jobwatch.parsers.line import Line

_LAYER = re.compile(r"---- Layer (\d{1,9}) of (\d{1,9}) ----")
_MODULE = re.compile(rf"Quantizing module ({MODULE}) of layer (\d{{1,9}})")


class SpQr(LayerByLayer):
    name = "spqr"
    tool = "SpQR/AQLM"
    reads = "SpQR and AQLM: each layer and module"
    checked_against = "source"
    literals = ("---- Layer ", "Quantizing module ")
    examples = (
        one_run(
            "---------------- Layer 0 of 22 ----------------\n"
            "Quantizing module self_attn.o_proj of layer 0\n"
            "Quantizing module mlp.gate_proj of layer 0",
            layers_total=22,
            layers=[{"index": 0, "tensors": 2}],
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        if layer := _LAYER.search(line.text):
            yield from self.count(line, int(layer[1]) + 1, int(layer[2]))
        elif module := _MODULE.search(line.text):
            yield from self.reach(line, int(module[2]))
            yield self.module(int(module[2]), module[1], Figures(), done=False)
