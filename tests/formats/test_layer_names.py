import pytest

from jobwatch.parsers.layer_names import locate


@pytest.mark.parametrize(
    "prefix",
    [
        *("model.layers", "layers", "blk", "transformer.h", "h", "gpt_neox.layers", "rwkv.blocks"),
        *("transformer.blocks", "backbone.layers", "model.decoder.layers", "bert.encoder.layer"),
        *("model.language_model.layers", "language_model.model.layers"),
        "transformer.encoder.layers",
    ],
)
def test_every_architectures_layers_are_text_layers(prefix):
    assert locate(f"{prefix}.12.attn.q.weight") == (("text", 12), "attn.q")


@pytest.mark.parametrize(
    ("prefix", "tower"),
    [
        ("visual.blocks", "vision"),
        ("vision_tower.vision_model.encoder.layers", "vision"),
        ("vision_model.model.layers", "vision"),
        ("vpm.encoder.layers", "vision"),
        ("v.blk", "vision"),
        ("audio_tower.layers", "audio"),
        ("a.blk", "audio"),
        ("encoder.block", "encoder"),
        ("enc.blk", "encoder"),
        ("decoder.block", "decoder"),
        ("dec.blk", "decoder"),
        ("mtp.layers", "mtp"),
        ("single_transformer_blocks", "single"),
    ],
)
def test_other_stacks_are_towers_of_their_own(prefix, tower):
    assert locate(f"{prefix}.3.fc") == ((tower, 3), "fc")


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("model.layers.3", ""),
        ("model.layers.3.mlp.experts.17.w1.weight", "mlp.experts.17.w1"),
        ("model.layers.3.layer.1.wi.bias", "layer.1.wi.bias"),
    ],
)
def test_the_first_number_is_the_layer(name, rest):
    assert locate(name) == (("text", 3), rest)


@pytest.mark.parametrize("name", ["lm_head", "model.norm", "token_embd", "mm.0", "layers.*.mlp"])
def test_a_name_without_a_layer_stays_whole(name):
    assert locate(f"{name}.weight") == (None, name)
