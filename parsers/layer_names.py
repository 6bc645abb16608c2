"""Finds the layer in a tensor's name, whatever the architecture calls its layers."""

from functools import lru_cache

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.quantization import LayerId

# The first number in a name is the layer; a later one is an expert or a part of the block.
_NUMBERED = re.compile(
    r"(?<![^._/])(?:layers?|blk|(?:res)?blocks?|h)[._/](?P<number>\d{1,9})(?:[./]|$)"
)
_TOWERS = (
    ("vision", re.compile(r"vis(?:ion|ual)|image|(?:^|\.)(?:v|vpm|vit)\.")),
    ("audio", re.compile(r"audio|speech|(?:^|\.)(?:a|apm)\.")),
    ("mtp", re.compile(r"(?:^|\.)mtp")),
    ("encoder", re.compile(r"^(?:model\.)?enc(?:oder)?\.")),
    # OPT has a `model.decoder` and no encoder; it is one tower like any other text model.
    ("decoder", re.compile(r"^dec(?:oder)?\.")),
)
# Diffusion transformers count two stacks of blocks from 0.
_STACK = re.compile(r"(?:single|double|down|up|mid)(?=_(?:transformer_)?$)")


@lru_cache(maxsize=2)  # the next line is often about the same tensor
def locate(name: str) -> tuple[LayerId | None, str]:
    """`model.layers.3.mlp.up_proj.weight` is `mlp.up_proj` in text layer 3.

    A layer's own name gives `""`; a name outside the layers, such as `lm_head`, gives no layer.
    """
    name = name[: caps.NAME].removesuffix(".weight")
    found = _NUMBERED.search(name)
    if found is None:
        return None, name
    return _layer(name[: found.start()], found["number"]), name[found.end() :]


def layer_path(name: str) -> str | None:
    """`model.layers.3`, of any name in that layer."""
    found = _NUMBERED.search(name[: caps.NAME])
    return found and name[: found.end("number")]


def text_layer(number: int | str) -> LayerId:
    """For the tools that print a bare index, counted from 0."""
    return LayerId("text", int(number))


@lru_cache(maxsize=1024)
def _layer(prefix: str, number: str) -> LayerId:
    if stack := _STACK.search(prefix):
        return LayerId(stack[0], int(number))
    tower = next((tower for tower, sign in _TOWERS if sign.search(prefix)), "text")
    return LayerId(tower, int(number))


_MOST_USUAL_DEPTH = 48
# Few models are deeper, and none of these is the number of linear modules in a small one.
_GREAT_DEPTHS = frozenset((52, 56, 60, 61, 62, 64, 70, 78, 80, 88, 92, 94, 126))


def is_a_depth(count: float) -> bool:
    """Scripts call linear modules `layers` too: OPT-125M has 12 blocks and 72 of those."""
    return count <= _MOST_USUAL_DEPTH or count in _GREAT_DEPTHS
