"""The search: from a plain model, keep each change that cross-validation shows to be real."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from core.artifact.record import Candidate
from core.auto import proposals
from core.auto.budget import Budget, OutOfWorkError
from core.auto.proposals import Change
from core.auto.sample import SearchSample
from core.auto.screening import Screen
from core.auto.trials import Trial, cross_validate
from core.errors import TrainingError
from core.execution.passes import Runner
from core.settings import Settings

_WORK, _WORK_WITHOUT_PENALTY = 10e6, 1e6
_FEWEST_CANDIDATES = 4
_MOST_AT_ONCE = 4
_ROWS_PER_NUMBER = 20


class Found(NamedTuple):
    winner: Settings
    leaderboard: list[Candidate]


def search(sample: SearchSample, share: float, runner: Runner) -> Found:
    """`share` is how much of the usual work it may do."""
    if not sample.split.folds:
        return Found(sample.request, [])
    contest = _Contest(sample, Budget(share * _WORK), runner)
    with suppress(OutOfWorkError):
        if not contest.try_each(*proposals.logarithms(sample)):
            contest.try_each(*proposals.target_scales(sample, sample.request))
        if contest.best.frame.plan.dense_width * _ROWS_PER_NUMBER > sample.rows:
            # Among so many numbers, only a pruned model leaves residuals worth screening.
            contest.try_each(*proposals.penalties(contest.best.settings))
        contest.refine(until=0.6)
        for omission in proposals.omissions(sample, contest.best.frame):
            if contest.budget.used > 0.8 or not contest.try_each([omission]):
                break
        contest.try_each(*proposals.target_scales(sample, contest.best.settings))
        contest.refine(until=0.7)
        contest.try_each(*proposals.penalties(contest.best.settings))
    # Naive Bayes is at its best on just the tables where logistic regression uses up the work.
    contest.budget.limit = contest.budget.spent + _WORK_WITHOUT_PENALTY
    with suppress(OutOfWorkError):
        contest.try_each(*proposals.unpenalised(sample, contest.best.frame))
    return Found(contest.best.settings, contest.leaderboard())


class _Contest:
    def __init__(self, sample: SearchSample, budget: Budget, runner: Runner) -> None:
        self.sample, self.budget, self.runner = sample, budget, runner
        self.screen = Screen(sample, budget)
        self.entries: list[Candidate] = []
        self.refused: list[set[str]] = []
        self.best = self._enter(sample.request, ["the columns as they are"], near=None)
        # However wide the table, there is room for logarithms and pruning.
        budget.limit = max(budget.total, _FEWEST_CANDIDATES * budget.spent)

    def try_each(self, *options: list[Change]) -> bool:
        """Each option changes the request that is best now. Says whether any did better."""
        start = self.best
        for changes in options:
            settings = start.settings
            for change in changes:
                settings = change.applied_to(settings)
            if all(entry.request != settings for entry in self.entries):
                same_penalty = settings.l1_share == start.settings.l1_share
                near = start.fitted.strength if start.fitted and same_penalty else None
                with suppress(TrainingError):
                    trial = self._enter(settings, [one.description for one in changes], near)
                    self.best = trial if trial.beats(self.best) else self.best
        return self.best is not start

    def refine(self, until: float) -> None:
        """Tries the screen's best changes together, and fewer of them when that fails."""
        count = _MOST_AT_ONCE
        while self.budget.used < until:
            waiting = [c for c in self.screen.promising(self.best) if c.names not in self.refused]
            changes = [*_on_different_columns(waiting)][:count]
            if not changes:
                return
            if self.try_each(changes):
                count = _MOST_AT_ONCE
            elif len(changes) > 1:
                count = len(changes) // 2
            else:
                self.refused.append(changes[0].names)

    def leaderboard(self) -> list[Candidate]:
        won = self.best.settings
        entries = (one.model_copy(update={"winner": one.request == won}) for one in self.entries)
        return sorted(entries, key=lambda candidate: candidate.score)

    def _enter(self, settings: Settings, changes: list[str], near: float | None) -> Trial:
        self.runner.progress("searching", min(self.budget.used, 1))
        trial = cross_validate(self.sample, settings, near, self.budget)
        assert settings.type != "auto"
        entry = Candidate(
            type=settings.type,
            changes=changes,
            metric="brier" if settings.classifies else "rmse",
            score=trial.loss if settings.classifies else math.sqrt(trial.loss),
            terms=trial.frame.plan.width,
            request=settings,
        )
        self.entries.append(entry)
        return trial


def _on_different_columns(changes: list[Change]) -> Iterator[Change]:
    """Two changes to one column would claim the same gain."""
    taken: set[str] = set()
    for change in changes:
        if taken.isdisjoint(change.names):
            taken |= change.names
            yield change
