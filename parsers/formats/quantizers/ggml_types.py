"""The tensor types of GGUF files."""

# A block's bytes times 8, over the weights that it holds.
_BITS = {
    "f32": 32, "float32": 32, "f16": 16, "float16": 16, "bf16": 16, "bfloat16": 16,
    "q4_0": 4.5, "q4_1": 5, "q5_0": 5.5, "q5_1": 6, "q8_0": 8.5, "mxfp4": 4.25,
    "q2_k": 2.625, "q3_k": 3.4375, "q4_k": 4.5, "q5_k": 5.5, "q6_k": 6.5625,
    "iq1_s": 1.5625, "iq1_m": 1.75, "iq2_xxs": 2.0625, "iq2_xs": 2.3125, "iq2_s": 2.5625,
    "iq3_xxs": 3.0625, "iq3_s": 3.4375, "iq4_xs": 4.25, "iq4_nl": 4.5,
    "tq1_0": 1.6875, "tq2_0": 2.0625,
}  # fmt: skip


def bits_of(dtype: str | None) -> float | None:
    return _BITS.get(dtype.lower()) if dtype else None


def shape_of(dimensions: str) -> tuple[int, ...]:
    """`4096, 512, 1, 1` or `4096 x 512`, without the ones that pad it."""
    shape = [int(each) for each in dimensions.replace(",", " ").replace("x", " ").split()]
    while len(shape) > 1 and shape[-1] == 1:
        shape.pop()
    return tuple(shape)
