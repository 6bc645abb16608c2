"""Finds the segments that some format wants, with one search for all literals."""

from functools import lru_cache

from jobwatch.parsers.literal_search import search_for

Literals = tuple[tuple[str, ...], ...]
Hit = tuple[int, int, int]
"""A segment's start and end, and a bit for each entry of the Literals that it matched."""

_LF = ord("\n")  # a number is found with less ado than bytes


class Scanner:
    def __init__(self, literals: Literals, mutes: tuple[str, ...], unmuted: int) -> None:
        """Of a segment that holds one of `mutes`, only the `unmuted` bits are told."""
        self._muted, self._unmuted = 1 << len(literals), unmuted
        masks = {word.encode(): self._muted for word in mutes}
        self._always = 0
        for number, words in enumerate(literals):
            if not words:
                self._always |= 1 << number
            for word in words:
                masks[word.encode()] = masks.get(word.encode(), 0) | 1 << number
        self._masks = list(masks.values())
        self._search = search_for(list(masks))

    def hits(self, segments: bytes) -> list[Hit]:
        """Each of `segments` ends with an LF."""
        masks, muted, always = self._masks, self._muted, self._always
        find, rfind = segments.find, segments.rfind
        hits: list[Hit] = []
        start = end = mask = 0
        found = self._search(segments)
        found.append((0, len(segments), 0))  # which closes the last segment
        for word, at, _ in found:
            if at < end:
                mask |= masks[word]
                continue
            if mask >= muted:
                if (mask := (mask | always) & self._unmuted) or always:
                    hits.append((start, end, mask))
            elif mask:
                hits.append((start, end, mask | always if always else mask))
            start = rfind(_LF, 0, at) + 1
            end = find(_LF, at)
            mask = masks[word]
        return self._with_every_segment(segments, hits) if always else hits

    def mask(self, raw: bytes) -> int:
        return next((mask for _, _, mask in self.hits(raw + b"\n")), 0)

    def _with_every_segment(self, segments: bytes, hits: list[Hit]) -> list[Hit]:
        masks = {start: mask for start, _, mask in hits}
        every, start = [], 0
        while (end := segments.find(b"\n", start)) >= 0:
            if end > start and (mask := masks.get(start, self._always)):
                every.append((start, end, mask))
            start = end + 1
        return every


scanner_for = lru_cache(maxsize=8)(Scanner)
