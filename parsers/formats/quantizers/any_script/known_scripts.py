"""Well-known scripts, by a line that they and their forks keep. All are read in the same way."""

from typing import NamedTuple

from jobwatch import lazy_re as re
from jobwatch.model.quantization import UNKNOWN_TOOL


class Script(NamedTuple):
    tool: str
    sign: str
    scheme: str | None = None
    closing: str | None = None
    """The line with which it ends, where it has one."""


UNKNOWN = Script(UNKNOWN_TOOL, "")

_SCRIPTS = (
    Script("AutoGPTQ", r"(?:Start quantizing|Quantizing \S+ in) layer \d+/", "gptq", "Model packed."),
    Script("optimum", r"(?:Start quantizing block \S+|Quantizing \S+ in block) \d+/", "gptq", "Model packed."),
    Script("GPTQ", r"^\d+ \S+\nQuantizing ?\.\.\.$"),
    Script("SparseGPT", r"^\d+ \S+\nPruning ?\.\.\.$"),
    Script("GPTQ", r"Quantizing layer \d+/\d+\.\.$", "gptq"),  # GPTQ-for-LLaMa
    Script("GPTQ", r"Quantizing layer \d+ / \d+\.\.$", "gptq", "Quantization done"),  # Intel's
    Script("OmniQuant", r"=== Start quantize (?:layer|blocks?) \d| recon_loss:| lwc lac iter |\d max memory_allocated"),
    Script("Wanda", r"[Pp]runing layer \d+ name \w", None, "sparsity sanity check"),
    Script("QuaRot", r"Layer \d+: self_attn\.\w+(?:\.module|\.linear| +self_attn\.)", None, "GPTQ Quantization Done"),
    Script("GPTQModel", r'^"layer": \d+,\n"damp": "'),  # the file that it writes by itself
    Script("LLMC", r"^block index: \d+/\d+$", None, "llmc finished"),
    Script("SpQR/AQLM", r"---- Layer \d+ of \d+ ----|Quantizing module \S+ of layer \d"),
)  # fmt: skip
CLOSINGS = sorted({script.closing for script in _SCRIPTS if script.closing})
_SIGNS = [re.compile(script.sign) for script in _SCRIPTS]  # as one, they search ten times slower


def script_that_says(lines: str) -> Script:
    signs = (sign.search(lines) for sign in _SIGNS)
    found = [(sign.start(), number) for number, sign in enumerate(signs) if sign]
    return _SCRIPTS[min(found)[1]] if found else UNKNOWN
