"""Tools that quantize, prune or convert a model."""

from jobwatch.parsers.format import Format
from jobwatch.parsers.formats.quantizers.autoawq import AutoAwq
from jobwatch.parsers.formats.quantizers.autogptq import AutoGptq
from jobwatch.parsers.formats.quantizers.autoround import AutoRound
from jobwatch.parsers.formats.quantizers.convert_to_gguf import ConvertToGguf
from jobwatch.parsers.formats.quantizers.exllamav2 import ExLlamaV2
from jobwatch.parsers.formats.quantizers.exllamav3 import ExLlamaV3
from jobwatch.parsers.formats.quantizers.gptq_for_llama import GptqForLlama
from jobwatch.parsers.formats.quantizers.gptq_scripts import GptqScripts
from jobwatch.parsers.formats.quantizers.gptqmodel import GptqModel
from jobwatch.parsers.formats.quantizers.imatrix import Imatrix
from jobwatch.parsers.formats.quantizers.llama_quantize import LlamaQuantize
from jobwatch.parsers.formats.quantizers.llm_compressor import LlmCompressor
from jobwatch.parsers.formats.quantizers.mkml import Mkml
from jobwatch.parsers.formats.quantizers.mlc import Mlc
from jobwatch.parsers.formats.quantizers.omniquant import OmniQuant
from jobwatch.parsers.formats.quantizers.optimum import Optimum
from jobwatch.parsers.formats.quantizers.quarot import QuaRot
from jobwatch.parsers.formats.quantizers.spqr import SpQr
from jobwatch.parsers.formats.quantizers.torchchat import Torchchat
from jobwatch.parsers.formats.quantizers.wanda import Wanda

FORMATS: tuple[type[Format], ...] = (
    *(LlamaQuantize, ConvertToGguf, Imatrix, Mlc, Mkml, Torchchat),
    *(Optimum, AutoGptq, GptqModel, AutoAwq, ExLlamaV2, ExLlamaV3, LlmCompressor, AutoRound),
    *(GptqScripts, GptqForLlama, OmniQuant, Wanda, QuaRot, SpQr),
)
