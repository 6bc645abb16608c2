"""Tokens per second, as inference tools report them."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.parsers.examples import measures
from jobwatch.parsers.format import Format
from jobwatch.parsers.line import Line

_N = r"\d{1,12}+(?:\.\d{1,20}+)?"
_LOCAL = r"\d{1,12}+(?:[.,]\d{1,20}+)?"  # C's printf follows the locale
# By a literal that its line holds: a pattern, and the metric that each group is.
_REPORTS: dict[str, tuple[re.Pattern[str], tuple[str, ...]]] = {
    literal: (re.compile(pattern), tuple(names))
    for literal, pattern, *names in (
        ("Time for inference", rf"sec total, ({_N}) tokens/sec", "tokens/sec"),
        ("Average tokens/sec", rf"Average tokens/sec(?: \(total\))?: ({_N})", "average tokens/sec"),
        ("Bandwidth achieved", rf"achieved: ({_N}) GB/s", "bandwidth (GB/s)"),
        ("Memory used: ", rf"^Memory used: ({_N}) GB$", "memory used (GB)"),
        (
            " tokens per second)",
            rf"(?:prompt eval time +=.{{1,90}}?token, ++({_LOCAL})"
            rf"|eval time +=.{{1,90}}?token, ++({_LOCAL})) tokens per",
            *("prompt tokens/sec", "generation tokens/sec"),
        ),
        (", tg = ", rf"n_decoded = +\d+, tg = +({_N}) t/s", "generation tokens/sec"),
        (
            "est. speed input",
            rf"input: ({_N}) toks/s, output: ({_N}) toks/s",
            *("prompt tokens/sec", "generation tokens/sec"),
        ),
    )
}


class Throughput(Format):
    name = "throughput"
    reads = "tokens per second from torchchat, gpt-fast, llama.cpp and vLLM's bar"
    checked_against = "real output"
    literals = tuple(_REPORTS)
    examples = (
        measures(
            "Time for inference 2: 3.20 sec total, 62.50 tokens/sec\nBandwidth achieved: 410.00 GB/s\n"
            "Average tokens/sec: 61.75\nMemory used: 7.40 GB",
            {"tokens/sec": 62.5, "average tokens/sec": 61.75, "memory used (GB)": 7.4},
        ),
        measures(
            "llama_perf_context_print: prompt eval time =     200.00 ms /    64 tokens (    3.12 ms per token,   320.00 tokens per second)\n"
            "llama_perf_context_print:        eval time =    4000.00 ms /   100 runs   (   40.00 ms per token,    25.00 tokens per second)",
            {"prompt tokens/sec": 320, "generation tokens/sec": 25},
        ),
        measures(
            "Processed prompts:  50%|█████     | 4/8 [00:02<00:02,  2.00it/s, est. speed input: 90.10 toks/s, output: 350.40 toks/s]",
            {"generation tokens/sec": 350.4},
            ("tqdm",),
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        for literal, (pattern, names) in _REPORTS.items():
            if literal in text and (found := pattern.search(text)):
                figures = zip(names, found.groups(), strict=True)
                yield Measured(
                    {name: float(value.replace(",", ".")) for name, value in figures if value}
                )
