"""Marks set by scikit-learn with features chosen for each table, tested on every fifth row."""

import pytest

from tests.core.helpers import NO_VALIDATION, every_fifth_held_out, fit, metrics_on, read


@pytest.mark.parametrize(
    ("file", "target", "metric", "mark"),
    [
        ("Data_Train.xlsx", "Price", "r2", 0.89),
        ("blackfriday.csv", "Purchase", "rmse", 2_700),
        ("zomato.csv", "Aggregate rating", "r2", 0.8),
        ("Telco-Customer-Churn.csv", "Churn", "roc_auc", 0.84),
        ("ames_train.csv", "SalePrice", "r2", 0.92),
        ("SMSSpamCollection", "column_1", "f1", 0.945),
    ],
)
def test_reaches_the_mark(shared_data, file, target, metric, mark):
    training, test = every_fifth_held_out(read(shared_data / file))
    model = fit(training, "auto", target, **NO_VALIDATION)
    reached = getattr(metrics_on(model, test), metric)
    assert reached <= mark if metric == "rmse" else reached >= mark
