"""Finds many literals in one pass."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from jobwatch import lazy_re as re

Found = list[tuple[int, int, int]]
"""In the order of the lines: a literal's number, and two offsets within its line."""

_LINE = re.compile(rb"[^\n]+\n?")
_LONG_LINE = 8_000


def search_for(literals: Sequence[bytes]) -> Callable[[bytes], Found]:
    try:
        from ahocorasick_rs import BytesAhoCorasick, Implementation
    except ImportError:  # it has no wheels for the newest Python until some time after a release
        return line_by_line_search_for(literals)
    # A DFA searches a fifth faster, but building it would take a tenth of a short run.
    automaton = BytesAhoCorasick(literals, implementation=Implementation.ContiguousNFA)
    line_by_line = cache(partial(line_by_line_search_for, literals))

    def search(text: bytes) -> Found:
        # The automaton tells of every match, and a long line may hold thousands of one literal.
        if len(text) > _LONG_LINE and b"\n" not in text[:_LONG_LINE]:
            return line_by_line()(text)
        return automaton.find_matches_as_indexes(text, overlapping=True)

    return search


def line_by_line_search_for(literals: Sequence[bytes]) -> Callable[[bytes], Found]:
    import re2

    options = re2.Options()
    options.encoding, options.literal = re2.Options.Encoding.LATIN1, True
    options.max_mem = 64 << 20
    wanted = re2.Set.SearchSet(options)
    for literal in literals:
        wanted.Add(literal)
    wanted.Compile()

    def search(text: bytes) -> Found:
        lines = _LINE.finditer(text)
        return [(n, *line.span()) for line in lines for n in wanted.Match(line[0]) or ()]

    return search
