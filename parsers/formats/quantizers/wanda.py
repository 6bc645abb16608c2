"""Wanda and the pruners built on it."""

import re
from collections.abc import Iterator

from jobwatch.model.quantization import Figures, RunFacts
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.formats.quantizers.quantizer import MODULE, LayerByLayer
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import NUMBER

_MODULE = re.compile(rf"[Pp]runing layer (\d{{1,9}}) name ({MODULE})")
_ENDED = re.compile(rf"sparsity sanity check ({NUMBER})")


class Wanda(LayerByLayer):
    name = "wanda"
    tool = "Wanda"
    reads = "Wanda and the pruners built on it: each module, and the sparsity reached"
    checked_against = "source"
    literals = ("runing layer ", "sparsity sanity check ")
    examples = (
        one_run(
            "pruning layer 0 name self_attn.v_proj\n"
            "pruning layer 0 name mlp.up_proj\n"
            "pruning layer 1 name self_attn.v_proj\n"
            "layer 0 sparsity 0.600000\n"
            "sparsity sanity check 0.6000",
            scheme="60% sparse",
            layers_total=2,
            layers=[{"tensors": 2}, {"tensors": 1}],
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        if module := _MODULE.search(line.text):
            yield from self.reach(line, int(module[1]))
            yield self.module(int(module[1]), module[2], Figures(), done=False)
        elif self.running and (ended := _ENDED.search(line.text)):
            yield from self.end(line, RunFacts(scheme=f"{float(ended[1]):.0%} sparse"))
