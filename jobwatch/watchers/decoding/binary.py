"""Tells a file that is no log from a log with odd bytes in it."""

import re

# What lies beside logs, and is named by mistake.
_KINDS = {
    rb"\x7fELF": "a program",
    rb"PK\x03\x04": "a zip archive or a PyTorch checkpoint",
    rb"GGUF[\x01-\x09]\0": "a GGUF model",
    rb'...\0{5}\{"': "a safetensors file",
    rb"\x93NUMPY": "a NumPy array",
    rb".{21,40}brain\.Event:": "a TensorBoard event file",
    rb"\x89PNG\r\n|\xff\xd8\xff": "an image",
    rb"%PDF-\d": "a PDF",
    rb".{257}ustar[\0 ]": "a tar archive",
}
# Not BEL, BS, tab, CR, LF, FF, ESC or the shifts, which programs do print.
_CONTROLS = bytes([*range(0x01, 0x07), *range(0x10, 0x1B), *range(0x1C, 0x20)])
_FEWEST_CONTROLS = 4
_MOST_CONTROLS = 0.04  # random bytes have 0.08


def binary_kind(head: bytes) -> str | None:
    """What the file that begins so is, unless it is text."""
    for magic, kind in _KINDS.items():
        if re.match(magic, head, re.DOTALL):
            return kind
    # A hole that a shared file system left counts as one odd byte, however long it is.
    text = re.sub(rb"\0+", b"\x01", head) if b"\0" in head else head
    controls = len(text) - len(text.translate(None, _CONTROLS))
    return (
        "a binary file" if controls >= max(_FEWEST_CONTROLS, _MOST_CONTROLS * len(text)) else None
    )
