"""Builds a Job from bytes, and can be copied and resumed at any point."""

from collections.abc import Sequence

from jobwatch.model.job import SECTIONS, Job, sections_for
from jobwatch.model.section import Section, clone
from jobwatch.parsers.format import Format
from jobwatch.parsers.formats import built_in_formats
from jobwatch.parsers.parser import Parser, Said


class Reader:
    def __init__(self, user_formats: Sequence[Format] = (), *, prefilter: bool = True) -> None:
        formats = [*built_in_formats(), *clone(list(user_formats))]
        self.parser = Parser(formats, prefilter=prefilter)
        self.offset = 0
        self._job = Job()
        self._copies: dict[str, Section] = {}
        """Sections as the last snapshot got them, while they have not changed since."""

    def feed(self, data: bytes) -> None:
        self.offset += len(data)
        said = self.parser.feed(data)
        for name in _touched(said):
            self._copies.pop(name, None)
        _apply(said, self._job)

    def snapshot(self) -> Job:
        """The Job as if the log ended here. Nothing will change it, and reading can go on.

        The unterminated last line, which is where a bar's newest frame is, enters only this copy.
        """
        for name in SECTIONS:
            if name not in self._copies:
                self._copies[name] = getattr(self._job, name).copy()
        said = clone(self.parser).finish()
        job = Job()
        overlaid = _touched(said)
        for name, section in self._copies.items():
            setattr(job, name, section.copy() if name in overlaid else section)
        _apply(said, job)
        return job

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_copies": {}}


def _touched(said: list[Said]) -> set[str]:
    kinds: set[type] = {type(event) for event, _ in said}
    return {name for kind in kinds for name in sections_for(kind)}


def _apply(said: list[Said], job: Job) -> None:
    sections = vars(job)
    for event, place in said:
        kind: type = type(event)
        for name in sections_for(kind):
            sections[name].apply(event, place)
