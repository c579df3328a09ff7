"""Whether a model does worse on new rows than in its own validation."""

import math

from core.artifact.model import Model
from core.artifact.results import ClassificationStats, Outcome, RegressionStats
from core.base import written
from core.evaluation.changes import Change, gain_over_guessing
from core.evaluation.figures import Decay, LossName
from core.terms.target import Target

FEWEST_ROWS = 30

_FEWEST_EVENTS = 5
_WARY = 10  # As many looks would be, so that an alarm does not come and go by chance.
_LENIENCE = ("good", "unknown", "worse")


def decay_of(model: Model, new: Outcome, looks: int = 1) -> Decay:
    """With several `looks` at one model, each is held to its share of the false alarms."""
    results = model.results
    if results.validation is None:
        return _unknown("This version was not validated, so there is nothing to hold it to.")
    if new.rows < FEWEST_ROWS:
        return _unknown(f"It takes {FEWEST_ROWS} outcomes to tell, and there are {new.rows}.")
    # New rows may be like the training rows as they came, or as their weights would have them.
    references = filter(None, (results.validation, results.unweighted))
    found = [_against(model, old, new, looks) for old in references]
    decay = min(found, key=lambda one: _LENIENCE.index(one.verdict))
    if decay.verdict == "worse" and model.record.settings.weights and not results.unweighted:
        return _unknown(f"Its validation was weighted, as these rows may not be. {decay.reason}")
    return decay


def has_recovered(model: Model, longer: Outcome, latest: Outcome) -> bool:
    """Whether the latest of some rows are clearly better than all of them, and look right."""
    change = Change(model, latest, longer, _WARY)
    if not (change.has_more_loss or change.most_biased is not None):
        return False
    return decay_of(model, latest.model_copy(update={"rows": 10**12}), _WARY).verdict != "worse"


def loss_of(outcome: Outcome) -> tuple[LossName, float]:
    if isinstance(outcome, ClassificationStats):
        return "log_loss", outcome.loss
    return ("deviance", outcome.loss) if outcome.deviances else ("rmse", math.sqrt(outcome.loss))


def _against(model: Model, old: Outcome, new: Outcome, looks: int) -> Decay:
    change, losses, target = (
        Change(model, old, new, looks),
        _losses(old, new),
        model.predictor.target,
    )
    if change.has_more_loss:
        return Decay(verdict="worse", reason=f"It does less well than in validation. {losses}")
    if (place := change.most_biased) is not None:
        side = "low" if change.bias[place] > 0 else "high"
        means = _means(target, new, change.bias[place], place)
        return Decay(verdict="worse", reason=f"Its predictions are too {side}. {means}")
    if change.may_have_more_loss:
        return _unknown(f"It may do less well than in validation, or this is chance. {losses}")
    if (place := change.maybe_biased) is not None:
        means = _means(target, new, change.bias[place], place)
        return _unknown(f"Its predictions may be off, or this is chance. {means}")
    if isinstance(new, ClassificationStats) and new.rows * (1 - new.shares.max()) < _FEWEST_EVENTS:
        return _unknown(f"It takes {_FEWEST_EVENTS} outcomes outside the commonest class to tell.")
    if change.has_larger_loss:
        reason = "Its probabilities hold, on rows that are harder to tell apart than in validation."
        return Decay(verdict="good", reason=f"{reason} {losses}")
    return Decay(verdict="good", reason=f"It does about as it did in validation. {losses}")


def _unknown(reason: str) -> Decay:
    return Decay(verdict="unknown", reason=reason)


def _losses(old: Outcome, new: Outcome) -> str:
    (metric, before), (_, after) = loss_of(old), loss_of(new)
    text = f"On {new.rows:,} rows `{metric}` is {_both(after, before)} in validation."
    if isinstance(new, RegressionStats) and isinstance(old, RegressionStats):
        now, then = (stats.absolute / stats.weight for stats in (new, old))
        return text if new.deviances else f"{text} `mae` is {_both(now, then)}."
    now, then = map(gain_over_guessing, (new, old))
    gain = f" It beats guessing the base rate by {now:.0%}, against {then:.0%}."
    return text + gain if math.isfinite(now + then) else text


def _both(now: float, then: float) -> str:
    return f"{written(now)}, against {written(then)}"


def _means(target: Target, new: Outcome, bias: float, place: int) -> str:
    if isinstance(new, RegressionStats):
        said = f"a mean of {written(new.mean - bias)}, and the outcomes have {written(new.mean)}"
    else:
        name, share = (each[place - len(new.tallies)] for each in (target.names, new.shares))
        said = f"'{name}' in {float(share) - bias:.1%}, and it came in {share:.1%}"
    return f"Of {new.rows:,} rows it expected {said}."
