"""The audit of a served fit."""

from core.audit.shapes import Audit
from core.evaluation.outcomes import Results
from core.models.bayes import BayesFit
from core.models.linear.fit import LinearFit
from core.models.predictor import Predictor


def audit(fit: LinearFit | BayesFit, predictor: Predictor, results: Results) -> Audit:
    return Audit(checks=[])
