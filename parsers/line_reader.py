"""Builds a Job from the lines that it is fed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from jobwatch.model.alerts import own_fault
from jobwatch.model.evidence import Evidence
from jobwatch.model.job import SECTIONS, Job, sections_for
from jobwatch.model.place import Place
from jobwatch.model.section import Section, clone
from jobwatch.model.skimmed import Skimmed
from jobwatch.parsers.format import Format
from jobwatch.parsers.parser import Parser, Said


class LineReader:
    def __init__(self, user_formats: Sequence[Format] = (), *, prefilter: bool = True) -> None:
        # Compiling every pattern takes a moment, which a dashboard spends after its first screen.
        from jobwatch.parsers.formats import built_in_formats

        formats = [*built_in_formats(), *clone(list(user_formats))]
        self.parser = Parser(formats, prefilter=prefilter)
        self.offset = 0
        self._job = Job()
        self._copies: dict[str, Section] = {}
        """Sections as the last snapshot got them, while they have not changed since."""

    def feed(self, data: bytes) -> list[Said]:
        self.offset += len(data)
        said = self.parser.feed(data)
        self._learn(self._learn(said))
        return said

    def jump(self, data: bytes, skimmed: Skimmed) -> bool:
        """Take `skimmed` in place of the lines in `data`. False if some section needs the lines."""
        names = {name for kind in skimmed.kinds for name in sections_for(kind)}
        sections = {name: getattr(self._job, name) for name in names}
        if not all(section.may_skim(skimmed) for section in sections.values()):
            return False
        self.offset += len(data)
        self.parser.jump(data)
        for name, section in sections.items():
            self._copies.pop(name, None)
            try:
                section.skim(skimmed)
            except Exception as error:
                self.tell_of_fault(f"left some lines out of the {name}", error)
        return True

    def tell_of_fault(self, cost: str, error: Exception) -> None:
        self._learn([(own_fault(cost, error), Place(self.parser.line_number, self.offset))])

    def leap(self, offset: int, *, forget_errors: bool = False) -> None:
        """Go on at a later line, without counting those between. They may have undone an error."""
        self.offset = offset
        self.parser.leap(offset)
        if forget_errors:
            self._job.evidence = Evidence()
            self._copies.pop("evidence", None)

    def snapshot(self) -> Job:
        """The Job as if the log ended here. Nothing will change it, and reading can go on.

        The unterminated last line, which is where a bar's newest frame is, enters only this copy.
        """
        for name in SECTIONS:
            if name not in self._copies:
                self._copies[name] = getattr(self._job, name).copy()
        copies: dict[str, Any] = self._copies
        job = Job(**copies)
        faults = _overlay(clone(self.parser).finish(), job)
        _overlay(faults, job)
        return job

    def _learn(self, said: list[Said]) -> list[Said]:
        return _apply(said, self._changing)

    def _changing(self, name: str) -> Section:
        self._copies.pop(name, None)
        section: Section = getattr(self._job, name)
        return section

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_copies": {}}


def _overlay(said: list[Said], job: Job) -> list[Said]:
    """`_apply`, for a Job whose sections are shared."""

    @cache
    def own(name: str) -> Section:
        section: Section = getattr(job, name).copy()
        setattr(job, name, section)
        return section

    return _apply(said, own)


def _apply(said: list[Said], section_named: Callable[[str], Section]) -> list[Said]:
    """Returns a notice for each fault in a section."""
    faults: list[Said] = []
    by_section: dict[str, list[Said]] = defaultdict(list)
    kinds = dict.fromkeys([type(event) for event, _ in said])
    lists = {kind: [by_section[name] for name in sections_for(kind)] for kind in kinds}
    for each in said:
        for news in lists[type(each[0])]:
            news.append(each)
    for name, news in by_section.items():
        apply = section_named(name).apply
        for event, place in news:
            try:
                apply(event, place)
            except Exception as error:
                faults.append((own_fault(f"left a line out of the {name}", error), place))
    return faults
