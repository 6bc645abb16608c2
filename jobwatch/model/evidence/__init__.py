"""A bounded record, in the log's order, of errors, closing lines and the work between them.

Nothing is judged here: `jobwatch.verdict` does that.
"""

from copy import copy
from functools import reduce
from operator import ne, or_
from typing import Self

from msgspec import field
from msgspec.structs import replace

from jobwatch.model import caps
from jobwatch.model.bars import Progress
from jobwatch.model.downloads import DownloadAdvanced
from jobwatch.model.endings import (
    AttemptBegan,
    Began,
    Failed,
    Finished,
    LastTestBegan,
    ProcessState,
    Requeued,
    Role,
    RoundBegan,
    Serving,
    Superseded,
    WentOn,
)
from jobwatch.model.evidence.divergence import Divergence, is_unsound
from jobwatch.model.evidence.entries import Entry, Error, Remark, Stretch, thinned
from jobwatch.model.evidence.work_done import Crew, Task, WorkDone, rank_bit
from jobwatch.model.place import Place
from jobwatch.model.quantization import LayerQuantized, TensorQuantized
from jobwatch.model.section import Capped, Event, Section
from jobwatch.model.skimmed import Skimmed
from jobwatch.model.stages import StageEnded, StageStarted
from jobwatch.model.training import Trained, TrainingPlanned

_Key = tuple[Task, float | None]
"""A bar is known by its total, since its label may change with every frame."""
_TRAINING: _Key = (Task.TRAINING, None)
_QUANTIZING: _Key = (Task.QUANTIZING, None)
_SERVING: _Key = (Task.SERVING, None)
_FETCHING: _Key = (Task.FETCHING, None)
_BAR = Task.BAR  # an enum is slow to give out its members


class Evidence(Section):
    handles = (
        *(Failed, Finished, WentOn, Began, AttemptBegan, Requeued, StageStarted, StageEnded),
        *(Progress, Trained, TrainingPlanned, TensorQuantized, LayerQuantized),
        *(DownloadAdvanced, Superseded, Serving, RoundBegan, LastTestBegan),
    )

    entries: list[Entry] = field(default_factory=list)
    """An entry is replaced, never changed; only the last Stretch grows."""
    divergence: Divergence | None = None
    server_up: Place | None = None
    planned: Place | None = None
    """Where a training run was announced that has yet to report a step."""
    round: Remark | None = None
    """The fold, seed or trial under way, if it is not the last."""
    last_test: Place | None = None
    fallen: int = 0
    """The ranks that worked, then met an error, and have not worked since."""
    occasions: Capped[str, int] = field(default_factory=lambda: Capped(caps.ALERTS, "errors"))
    """How often each error came, a crash on many ranks counting once."""
    _works: dict[_Key, WorkDone] = field(default_factory=dict)
    _crews: dict[_Key, Crew] = field(default_factory=dict)
    _begun: int = 0
    _epoch_turned: bool = False

    @property
    def working(self) -> int:
        """The ranks that have reported any work."""
        return reduce(or_, (crew.ranks for crew in self._crews.values()), 0)

    @property
    def last_moved(self) -> Place | None:
        """Where any work did."""
        stretch = next((each for each in reversed(self.entries) if isinstance(each, Stretch)), None)
        works = stretch.works.values() if stretch else ()
        return max((work.place for work in works), key=lambda place: place.offset, default=None)

    def apply(self, event: Event, place: Place) -> None:
        # The frequent kinds come first, and by their type: an `isinstance` that fails is dear.
        if type(event) is Progress:
            self._note_frame(event, place)
        elif type(event) is Trained:
            self._note_training(event, place)
        elif type(event) is TensorQuantized or type(event) is LayerQuantized:
            self._note_report(_QUANTIZING, place)
        elif type(event) is DownloadAdvanced:
            self._moving(_FETCHING, place).place = place
        elif isinstance(event, Serving):
            self.server_up = self.server_up or place
            self._note_report(_SERVING, place)
        elif isinstance(event, Failed):
            self._note_error(Error.of(event, place), event.revises)
        elif isinstance(event, WentOn):
            self._note_what_followed(event)
        elif isinstance(event, Superseded):
            self._note_rerun(event.through)
        elif isinstance(event, TrainingPlanned):
            self.planned = None if _TRAINING in self._works else place
        elif isinstance(event, RoundBegan):
            self.round = Remark(event, place) if event.more_to_come else None
        elif isinstance(event, LastTestBegan):
            self.last_test = place
        elif isinstance(event, StageStarted):
            self._note_remark(Began(), place)
        elif not isinstance(event, StageEnded) or (event.vouched and not event.failed):
            self._note_remark(event, place)

    def may_skim(self, skimmed: Skimmed) -> bool:
        work, last = self._works.get(_TRAINING), self.entries[-1] if self.entries else None
        if self.divergence or not isinstance(last, Stretch):
            return False
        return not skimmed.steps or not work or work.number in last.works

    def skim(self, skimmed: Skimmed) -> None:
        """A bar's gain and the time are differences, which the next report adds."""
        work, steps, loss = self._works.get(_TRAINING), skimmed.steps, skimmed.loss
        if not work or not steps:
            return
        epoch, epochs = work.position[0], skimmed.epochs.values if skimmed.epochs else []
        if skimmed.from_bar:
            work.drawn += len(steps.values)
        else:
            work.reports += len(steps.values)
        if loss and not loss.stepped:
            work.reports += sum(map(ne, [epoch, *epochs], epochs))
        work.position = (epochs[-1] if epochs else epoch, steps.values[-1])

    def copy(self) -> Self:
        entries = self.entries.copy()
        if entries and isinstance(last := entries[-1], Stretch):
            entries[-1] = Stretch({number: copy(work) for number, work in last.works.items()})
        moving = entries[-1].works if entries and isinstance(entries[-1], Stretch) else {}
        return replace(
            self,
            entries=entries,
            divergence=copy(self.divergence),
            occasions=copy(self.occasions),
            _works={key: moving.get(work.number, work) for key, work in self._works.items()},
            _crews={key: copy(crew) for key, crew in self._crews.items()},
        )

    def _note_training(self, event: Trained, place: Place) -> None:
        if event.loss is not None or event.grad_norm is not None:
            self._watch_for_nan(event, place)
        elif event.step is None:
            if event.total_epochs and event.epoch in (0, 1) and event.validation_loss is None:
                self._note_remark(Began(), place)  # `Epoch 1/10`
                self.planned = place
            if event.epoch is None or _TRAINING not in self._works:
                return
        work = self._works.get(_TRAINING)
        before = epoch, step = work.position if work else (0, 0)
        position = (
            epoch if event.epoch is None else event.epoch,
            step if event.step is None else event.step,
        )
        moved = not work or position != before or (event.step is None and event.epoch is None)
        rank = place.origin.rank if event.rank is None else event.rank
        if not self._is_news(_TRAINING, rank, moved):
            return
        work = self._moving(_TRAINING, place)
        if event.from_bar:
            work.drawn += position > before
        else:
            work.reports += 1
        work.restarts += position[0] < epoch or (position < before and not self._epoch_turned)
        self._epoch_turned = event.step is None and position > before
        work.total = event.total_steps or work.total
        work.move_to(position, place.time if event.elapsed is None else event.elapsed, place)
        self.planned = None

    def _note_frame(self, frame: Progress, place: Place) -> None:
        key, done, rank = (_BAR, frame.total), frame.done, place.origin.rank
        work = self._works.get(key)
        before = work.position[1] if work else max(done - 1, 0)
        # A bar draws itself once more as its process dies, and unlabelled ranks are out of step.
        moved = not work or done > before or (done < before and self._began_again(work, done))
        if moved if rank is None else self._is_news(key, rank, moved):
            work = self._moving(key, place)
            if done >= before:
                work.drawn += done - before
            else:
                work.drawn, work.restarts = work.drawn + done, work.restarts + 1
            work.label, work.unit, work.total = frame.label, frame.unit, frame.total
            work.move_to((0, done), frame.elapsed, place)

    def _began_again(self, work: WorkDone, done: float) -> bool:
        last = self.entries[-1]
        return done <= work.position[1] / 2 or not (
            isinstance(last, Stretch) and work.number in last.works
        )

    def _note_report(self, key: _Key, place: Place) -> None:
        work, rank = self._works.get(key), place.origin.rank
        moved = not work or work.place.offset != place.offset or work.place != place
        if moved if rank is None else self._is_news(key, rank, moved):
            work = self._moving(key, place)
            work.reports += 1
            work.move_to((0, 0), place.time, place)

    def _is_news(self, key: _Key, rank: int | None, moved: bool) -> bool:
        if rank is None:
            return moved
        crew = self._crews.get(key) or self._crews.setdefault(key, Crew())
        followed = crew.is_led_by(rank)
        if self.fallen and (moved or not followed):
            self.fallen &= ~rank_bit(rank)
        return followed and moved

    def _moving(self, key: _Key, place: Place) -> WorkDone:
        """The work to update, as a part of the newest Stretch."""
        stretch = self.entries[-1] if self.entries else None
        if not isinstance(stretch, Stretch):
            self._append(stretch := Stretch({}))
        work = self._works.get(key)
        if work is None or work.number not in stretch.works:
            if work:
                work = replace(work, clock=None)  # the time across an error is not time worked
            else:
                self._begun += 1
                work = WorkDone(self._begun, key[0], place)
            self._keep(key, work)
            stretch.add(work)
        return work

    def _keep(self, key: _Key, work: WorkDone) -> None:
        works = self._works
        if key not in works and len(works) >= caps.KINDS_OF_WORK:
            bars = (each for each in works if each[0] is Task.BAR)
            briefest = min(bars, key=lambda each: works[each].weight)
            del works[briefest]
            self._crews.pop(briefest, None)
        works[key] = work

    def _watch_for_nan(self, event: Trained, place: Place) -> None:
        if self.divergence is None and is_unsound(event):
            self.divergence = Divergence.at(event, place)
        if (run := self.divergence) and not run.goes_on(event, place):
            self.divergence = None
            if run.losses:
                self._note_error(Error(run.cause, Role.ERROR, ProcessState.CAUGHT, place, "nan"))

    def _note_error(self, error: Error, revises: Place | None = None) -> None:
        entries = self.entries
        if error.role is not Role.HINT:
            self.fallen |= error.ranks & self.working
        alike = []
        for at in reversed(range(len(entries))):
            other = entries[at]
            if not isinstance(other, Error):
                if isinstance(other, Remark) and isinstance(other.said, Began):
                    continue
                break
            if revises and other.cause.place == revises:
                cause = replace(error.cause, frame=error.cause.frame or other.cause.frame)
                entries[at] = replace(error, cause=cause, process=max(error.process, other.process))
                return
            if other.key == error.key and other.role is error.role:
                entries[at] = other.repeated_by(error)
                return
            if (other.role, other.cause.kind) == (error.role, error.cause.kind):
                alike.append(at)
        if len(alike) >= caps.ERRORS_OF_A_KIND:  # the first few and the last are kept
            del entries[alike[0]]
        if error.role is not Role.HINT:
            self.occasions.put(error.key, self.occasions.get(error.key, 0) + 1)
        self._append(error)

    def _note_remark(self, said: Event, place: Place) -> None:
        last, ranks = self.entries[-1] if self.entries else None, rank_bit(place.origin.rank)
        if isinstance(last, Remark) and last.is_repeated_by(said):
            self.entries[-1] = Remark(said, place, last.ranks | ranks)
        else:
            self._append(Remark(said, place, ranks))

    def _note_rerun(self, after: Place) -> None:
        self._append(Remark(AttemptBegan("another job wrote to this file"), after))
        earlier = [
            at + 1
            for at, each in enumerate(self.entries[:-1])
            if not isinstance(each, Stretch) and each.place.offset <= after.offset
        ]
        self.entries.insert(max(earlier, default=0), self.entries.pop())

    def _note_what_followed(self, went_on: WentOn) -> None:
        entries, offset = self.entries, went_on.after.offset
        for at in reversed(range(len(entries))):
            if type(entry := entries[at]) is Stretch:
                continue
            if entry.place.offset == offset:
                entries[at] = replace(entry, followed_by=went_on)
            elif (
                entry.place.offset < offset
                and type(entry) is Remark
                and type(entry.said) is not Began
            ):
                return  # nothing above it has been told of since

    def _append(self, entry: Entry) -> None:
        if len(self.entries) >= caps.EVIDENCE:
            self.entries = thinned(self.entries)
        self.entries.append(entry)
