"""What the log's end says of the work: its closing lines, and whether the work agrees."""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.analysis.results import results_of, results_printed
from jobwatch.model.alerts import alert_key
from jobwatch.model.endings import Began, Finished, Role, Scope
from jobwatch.model.evidence.entries import Entry, Error, Remark, Stretch
from jobwatch.model.evidence.work_done import Task, WorkDone
from jobwatch.model.job import Job
from jobwatch.model.kinds import Kind
from jobwatch.model.place import Place
from jobwatch.verdict.crashes import MAIN_TASKS, ground_of, is_preparation, works_in
from jobwatch.verdict.rules import Ground

# Counts may begin at 0, and a run's last steps often go unreported.
_NEARLY_DONE = 0.9
ON_THE_WAY = (Scope.PART, Scope.WINDING_UP)
_OF_EPOCHS = re.compile(r"(?i)(?:training )?epochs")
_A_TEST = re.compile(r"(?i)eval|test|inference|generation")


class Closing(Struct, frozen=True):
    ground: Ground
    scope: Scope
    echoed: bool
    bad_news: Ground | None


class Completion(Struct, frozen=True, dict=True):
    job: Job
    attempt: Sequence[Entry]
    """The entries of the last attempt."""

    @cached_property
    def works(self) -> list[WorkDone]:
        return list(works_in(self.attempt).values())

    @cached_property
    def main_work(self) -> WorkDone | None:
        """The newest training, quantization or server; else the bar that has run longest."""
        main = [work for work in self.works if work.task in MAIN_TASKS]
        if main:
            return max(main, key=lambda work: work.place.offset)
        bars = (work for work in self.works if work.total and not is_preparation(work))
        return max(bars, key=lambda work: work.weight, default=None)

    def nothing_began_after(self, place: Place, *, setup: bool = False) -> bool:
        """Saving or evaluating a model draws a bar, which once full is a part of its end."""
        for entry in self.attempt:
            if isinstance(entry, Remark) and isinstance(entry.said, Began) and entry.place > place:
                return False
        since = (work for work in self.works if work.place.offset > place.offset)
        return all(not setup and self._is_at_its_end(work) for work in since)

    def _is_at_its_end(self, work: WorkDone) -> bool:
        """A buffer may hold the last steps back until after the closing line."""
        whole = self.job.training.counter.whole() if work.task is Task.TRAINING else None
        return (
            whole[0] == whole[1] and work.position[1] == work.total
            if whole
            else _is_a_full_bar(work)
        )

    @cached_property
    def closings(self) -> list[Closing]:
        """The closing lines that nothing has taken back, and that speak for all the ranks."""
        return [
            Closing(ground_of(entry), self._scope_of(entry, said), said.echoed, _bad_news(said))
            for entry in self.attempt
            if isinstance(entry, Remark) and isinstance(said := entry.said, Finished)
            if self._holds(entry, said)
        ]

    def _scope_of(self, remark: Remark, said: Finished) -> Scope:
        worked_on = any(work.place.offset > remark.place.offset for work in self.works)
        return Scope.WORK if said.scope is Scope.JOB and worked_on else said.scope

    def _holds(self, remark: Remark, said: Finished) -> bool:
        setup = said.scope is Scope.SETUP
        if setup and remark.followed_by and remark.followed_by.at_work:
            return False
        silent_ranks = self.job.evidence.working & ~remark.ranks
        if said.echoed and remark.ranks and not remark.ranks & 1 and silent_ranks:
            return False  # rank 0 often speaks for all, and no other does
        if said.scope is Scope.WINDING_UP and not (self.main_work or results_of(self.job)):
            return False
        if said.echoed and said.scope in (*ON_THE_WAY, Scope.WORK) and self._recurs(remark, said):
            return False
        setup = setup or (self.main_work is None and said.scope in ON_THE_WAY)
        return self.nothing_began_after(remark.place, setup=setup)

    def _recurs(self, remark: Remark, said: Finished) -> bool:
        """Whether this is what the work prints on its way, as after each epoch."""
        work, counter = self.main_work, self.job.training.counter
        if work is None or work.place.offset > remark.place.offset:
            return False
        words, seen = alert_key(said.text), False
        for entry in reversed(self.attempt):
            if isinstance(entry, Stretch):
                if seen and (then := entry.works.get(work.number)):
                    return then.restarts == work.restarts
            elif isinstance(entry.said if isinstance(entry, Remark) else None, Finished):
                earlier = entry.place.offset < work.place.offset
                seen |= earlier and alert_key(ground_of(entry).text) == words
        # After the first of an unknown number of epochs or evaluations, it is too early to tell.
        first_epoch = counter.epoch == counter.first_epoch
        first_test = counter.epoch is None and bool(_A_TEST.search(said.text))
        early = (first_epoch or first_test) and self._share_of(work) is None
        return said.scope in ON_THE_WAY and work.task is Task.TRAINING and early

    @cached_property
    def round_left(self) -> Ground | None:
        """The fold, seed or trial under way, if more are to come and the job has not closed."""
        begun, entries = self.job.evidence.round, self.job.evidence.entries
        if begun is None or any(each.scope is Scope.JOB for each in self.closings):
            return None
        earlier = entries[: len(entries) - len(self.attempt)]
        stale = any(isinstance(each, Error) and each.place > begun.place for each in earlier)
        return None if stale else ground_of(begun)

    @cached_property
    def shortfall(self) -> Ground | None:
        """The main work, if it is far from its total and its tool has not said that it is over."""
        work, planned = self.main_work, self.job.evidence.planned
        if work is None or work.task is Task.BAR:
            if planned and not self.results and not self._closed_after(planned):
                unseen = work is None or not _is_a_full_bar(work)
                return Ground(planned, "training was announced") if unseen else None
            if work is None:
                return None
        share = self._share_of(work, spare=1)
        if share is None or share >= _NEARLY_DONE or self._closed_after(work.place):
            return None
        return ground_of(work)

    def _closed_after(self, place: Place) -> bool:
        return any(
            isinstance(entry, Remark)
            and isinstance(said := entry.said, Finished)
            and (said.scope, said.echoed) == (Scope.WORK, False)
            and entry.place.offset >= place.offset
            for entry in self.attempt
        )

    def _share_of(self, work: WorkDone, spare: int = 0) -> float | None:
        done, total = work.position[1], work.total
        if work.task is Task.TRAINING:
            counter = self.job.training.counter
            done, total = counter.whole() or (counter.epoch or 0, counter.total_epochs)
            if not total and counter.per_epoch:  # an epoch that was cut short is far enough
                done, total = counter.step or 0, counter.total_steps
        elif work.task is Task.QUANTIZING and (run := self.job.quantizations.runs.newest()):
            done, total = run.layers_done, None if run.finished else run.facts.layers_total
        return (done + spare) / total if total else None

    @cached_property
    def last_step(self) -> Ground | None:
        """A training run's last step. Steps that keep starting over may be an unnamed epoch's."""
        work, counter = self.main_work, self.job.training.counter
        if work and work.total and _OF_EPOCHS.fullmatch(work.label) and not work.restarts:
            over = _is_a_full_bar(work) and self.nothing_began_after(work.place)
            return ground_of(work) if over else None
        if work is None or work.task is not Task.TRAINING or not (whole := counter.whole()):
            return None
        entries = self.job.evidence.entries
        earlier = works_in(entries[: len(entries) - len(self.attempt)]).get(work.number)
        starts_over = work.restarts > (earlier.restarts + 1 if earlier else 0)
        one_of_many = not counter.total_epochs and (starts_over or not work.reports)
        tested = self._result_after(work.place)
        # Steps may count from 0, which shows once the model is saved or evaluated under a bar.
        moved_on = counter.step and any(each.place.line > work.place.line for each in self.works)
        if whole[0] + bool(moved_on) < whole[1] * (_NEARLY_DONE if tested else 1):
            return None
        if self.job.training.total_is_a_guess and not (tested or moved_on):
            return None
        if one_of_many or self._is_within_a_bar(work):
            return None
        return ground_of(work) if self.nothing_began_after(tested or work.place) else None

    def _result_after(self, place: Place) -> Place | None:
        """The last result, of those that the work did not print on its way."""
        places = [each.place for each in results_of(self.job)]
        return places[-1] if places and places[-1].line > place.line else None

    def _is_within_a_bar(self, work: WorkDone) -> bool:
        """A bar of epochs, folds or trials has further to go."""
        bars = (each for each in self.works if each.total and not is_preparation(each))
        longest = max(bars, key=lambda each: each.weight, default=None)
        return bool(longest and longest.total != work.total and not _is_a_full_bar(longest))

    @cached_property
    def results(self) -> Ground | None:
        place, test = results_printed(self.job), self.job.evidence.last_test
        trained = self.job.training.moved
        if place is None and test and not (trained and trained > test):
            place = self._result_after(test)
        if place is None or not self.nothing_began_after(place):
            return None
        return Ground(place, "the results")

    @cached_property
    def fatal_last_word(self) -> Ground | None:
        error = self.last_error
        helper_stopped = error and error.cause.kind is Kind.CANCELLED and self.last_step
        return ground_of(error) if error and not helper_stopped else None

    @cached_property
    def logged_more(self) -> bool:
        """Whether some error but a stop has been logged since the last work."""
        since = takewhile(lambda entry: not isinstance(entry, Stretch), reversed(self.attempt))
        return any(
            isinstance(each, Error) and each.cause.kind is not Kind.CANCELLED for each in since
        )

    @cached_property
    def last_error(self) -> Error | None:
        """An error after which its writer said nothing more until the closing line."""
        results = results_printed(self.job)
        for entry in reversed(self.attempt):
            if isinstance(entry, Stretch) or (results and entry.place.offset < results.offset):
                break
            if isinstance(entry, Error) and entry.role is Role.HINT and not entry.followed_by:
                if not entry.aside:
                    return entry
            elif isinstance(entry, Remark) and not getattr(entry.said, "echoed", False):
                break
        return None


def _bad_news(said: Finished) -> Ground | None:
    return said.after_bad_news and Ground(said.after_bad_news[1], said.after_bad_news[0])


def _is_a_full_bar(work: WorkDone) -> bool:
    return work.task is Task.BAR and work.total in (None, work.position[1])
