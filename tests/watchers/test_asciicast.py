import gzip
import json
from pathlib import Path

import pytest

from jobwatch.watchers.decoding import DecodedSource
from support.sources import Copy, Growing

# Made by `jobwatch run --record`. Later releases must go on reading it, so never make it anew.
STORED = (Path(__file__).parent / "stored-format.cast").read_bytes()

V2 = """\
{"version": 2, "width": 80, "height": 24, "timestamp": 1000}
[0.5, "o", "caf\\u00e9\\r\\n"]
[1.0, "i", "typed"]
[1.5, "r", "100x30"]
[4.0, "o", "done\\r\\n"]
[4.5, "x", "3"]
"""
V3 = """\
{"version": 3, "term": {"cols": 80, "rows": 24}, "timestamp": 1000}
# a comment
[0.5, "o", "café\\r\\n"]
[1.0, "m", "a marker"]
[2, "?", {"from": "the future"}]
[0.5, "o", "done\\r\\n"]
[0.5, "x", "3"]
"""
TEXT = "café\r\ndone\r\n".encode()


def played(recording, name="job.cast"):
    data = recording if isinstance(recording, bytes) else recording.encode()
    return Copy(DecodedSource(Growing(data, name))).update()


@pytest.mark.parametrize(
    "recording",
    [
        V2,
        V3,
        V2.rstrip(),
        "\ufeff" + V3.replace("\n", "\r\n"),
        V2.encode("utf-16"),
        gzip.compress(V3.encode()),
    ],
    ids=["v2", "v3", "no last newline", "from Windows", "UTF-16", "gzip"],
)
def test_a_recording_gives_its_text_times_and_exit_status(recording):
    copy = played(recording, name="any-name")
    state, arrivals = copy.state, copy.source.arrivals()
    assert copy.data == TEXT
    assert (state.recorded, state.ended, state.exit_status, state.notice) == (True, True, 3, None)
    assert [arrivals.time_at(offset) for offset in (0, 6, 7)] == [1000.5, 1000.5, 1004.0]


@pytest.mark.parametrize("recording", [V2, V3], ids=["v2", "v3"])
def test_a_recording_can_be_followed_while_it_is_written(recording):
    raw = Growing(name="job.cast")
    copy = Copy(DecodedSource(raw))
    for byte in recording.encode():
        raw.data += bytes([byte])
        copy.update()
    assert (copy.data, copy.state.exit_status, copy.state.notice) == (TEXT, 3, None)
    assert copy.source.arrivals().times == [1000.5, 1004.0]


def test_a_recording_that_was_cut_off_opens_up_to_its_last_event():
    copy = played(V2[: V2.index("done")])
    assert copy.data == "café\r\n".encode()
    assert (copy.state.exit_status, copy.state.notice) == (
        None,
        "the recording is cut off in line 5",
    )


@pytest.mark.parametrize(
    "damage",
    [
        '[1.0, "o", "half',
        "\0\0\0",
        '[NaN, "o", "x"]',
        '[-1, "o", "x"]',
        '[1, "o", 7]',
        "[" * 9_999,
        "{}",
    ],
    ids=range(7),
)
def test_damage_is_named_by_its_line_and_the_rest_is_shown(damage):
    copy = played(V2.replace('[1.0, "i", "typed"]', damage))
    assert (copy.data, copy.state.exit_status) == (TEXT, 3)
    assert copy.state.notice.startswith("line 3 of the recording is damaged")


def test_events_that_lost_the_newline_between_them_are_both_kept():
    copy = played(V2.replace('"]\n[4', '"] [4'))
    assert (copy.data, copy.state.exit_status, copy.state.notice) == (TEXT, 3, None)


def test_without_its_header_a_recording_has_text_but_no_times():
    copy = played(V2.replace('"width"', "\0"))
    assert (copy.data, copy.state.recorded, copy.source.arrivals().times) == (TEXT, False, [])
    assert copy.state.notice.startswith("line 1 of the recording is damaged")


def test_a_cast_file_that_is_no_recording_says_so_and_is_read_as_it_is():
    copy = played("just a log\n")
    assert copy.data == b"just a log\n"
    assert copy.state.notice.startswith("line 1 is no asciicast v2 or v3 header")


def test_a_long_recording_keeps_the_time_of_every_event():
    events = "".join(json.dumps([second, "o", "x"]) + "\n" for second in range(10_000))
    arrivals = played(V2.partition("\n")[0] + "\n" + events).source.arrivals()
    assert [arrivals.time_at(offset) for offset in range(10_000)] == list(range(1_000, 11_000))


def test_the_stored_format_stays_readable():
    copy = played(STORED)
    assert "| 3/3 [" in copy.data.decode()
    assert copy.data.endswith("saved café\r\n".encode())
    assert (copy.state.exit_status, copy.state.notice) == (-15, None)
    times = copy.source.arrivals().times
    assert 0.3 < times[-1] - times[0] < 2
