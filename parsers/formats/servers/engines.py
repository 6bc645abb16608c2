"""The statistics that vLLM and SGLang log every few seconds. Each version has other fields."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.alerts import Warned
from jobwatch.model.endings import Serving
from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.parsers.examples import measures
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.line import Line

_CACHE, _WAITING = "KV cache usage (%)", "waiting requests"
_METRICS = {
    "Avg prompt throughput": "prompt tokens/sec",
    "Avg generation throughput": "generation tokens/sec",
    "input throughput (token/s)": "prompt tokens/sec",
    "gen throughput (token/s)": "generation tokens/sec",
    "Running": "running requests",
    "#running-req": "running requests",
    "Waiting": _WAITING,
    "Pending": _WAITING,
    "#queue-req": _WAITING,
    "GPU KV cache usage": _CACHE,
    "KV cache usage": _CACHE,
    "token usage": _CACHE,
    "full token usage": _CACHE,
    "cache hit rate": "prefix cache hit rate (%)",
    "Prefix cache hit rate": "prefix cache hit rate (%)",
    "External prefix cache hit rate": "external prefix cache hit rate (%)",
}
# Not the end of a longer name, such as `CPU KV cache usage`.
_FIELD = re.compile(
    rf"(?<!CPU )(?<![a-z] )(?<!MM )(?<!\w)({'|'.join(map(re.escape, _METRICS))}): (?:GPU: )?(\d{{1,12}}+(?:\.\d{{1,20}}+)?)"
)
_FRACTIONS = ("token usage", "full token usage")
_FULL_PERCENT = 98


class Engines(Format):
    name = "engines"
    reads = "vLLM and SGLang: throughput, requests running and waiting, and use of the cache"
    checked_against = "real output"
    literals = ("Avg prompt throughput", "#running-req", "hit rate: GPU")
    literals_decide = True
    examples = (
        measures(
            "(APIServer pid=77) INFO 03-04 10:11:12 [loggers.py:248] Engine 000: Avg prompt throughput: 512.5 tokens/s, Avg generation throughput: 64.5 tokens/s,"
            " Running: 3 reqs, Deferred: 2 reqs, Moon: waxing, Waiting: 1 reqs, GPU KV cache usage: 7.5%, Prefix cache hit rate: 22.0%",
            {
                "prompt tokens/sec": 512.5,
                "generation tokens/sec": 64.5,
                _CACHE: 7.5,
                "prefix cache hit rate (%)": 22,
            },
        ),
        measures(
            "INFO 03-04 10:11:12 metrics.py:341] Avg prompt throughput: 0.0 tokens/s, Avg generation throughput: 33.0 tokens/s,"
            " Running: 1 reqs, Swapped: 0 reqs, Pending: 6 reqs, GPU KV cache usage: 2.0%, CPU KV cache usage: 0.0%.",
            {"prompt tokens/sec": 0, _WAITING: 6, _CACHE: 2},
        ),
        Example(
            "[10:11:12 TP0] Decode batch. #running-req: 40, #token: 9000, token usage: 0.99, gen throughput (token/s): 810.50, #queue-req: 75",
            {
                "metrics": {"running requests": {"last": 40}, _CACHE: {"last": 99}},
                "alerts": [{"text": "The KV cache was 99% full, with 75 requests waiting"}],
            },
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        values = {
            _METRICS[name]: round(float(value) * 100, 2) if name in _FRACTIONS else float(value)
            for name, value in _FIELD.findall(line.text)
        }
        if not values:
            return
        yield Serving()
        yield Measured(values)
        cache, waiting = values.get(_CACHE, 0), values.get(_WAITING)
        if cache >= _FULL_PERCENT and waiting:
            yield Warned(f"The KV cache was {cache:g}% full, with {waiting:.0f} requests waiting")
