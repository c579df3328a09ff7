import pytest
from pydantic import ValidationError

from core.errors import InputError
from tests.core.helpers import codes, fit, table_of
from tests.core.samples import mixed

TABLE = table_of(mixed() | {"id": range(1, 121), "same": [1] * 120})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"type": "ridge", "lamda": 1}, "Did you mean 'lambda'"),
        ({"type": "ridge", "alpha": 1}, "Did you mean 'lambda'"),
        ({"type": "linear", "lambda": 1}, "'lambda' does not apply to type 'linear'"),
        ({"type": "ridge", "l1_ratio": 1}, "'l1_ratio' does not apply"),
        ({"type": "linear", "learning_rate": 1}, "applies only when 'solver' is"),
        ({"type": "linear", "solver": "batch", "batch_size": 8}, "mini_batch"),
        ({"type": "linear", "columns": {"a": {"degre": 2}}}, "Did you mean 'degree'"),
        ({"type": "linear", "validation": {"folds": 3, "holdout": 0.1}}, "not both"),
        ({"type": "linear", "target": "Y"}, "Did you mean 'y'"),
        ({"type": "linear", "features": ["color"]}, "Did you mean 'colour'"),
        ({"type": "linear", "features": ["y"]}, "cannot also be"),
        ({"type": "linear", "target": "kind"}, "Use type 'logistic'"),
        ({"type": "linear", "columns": {"colour": {"degree": 2}}}, "does not apply to 'colour'"),
        ({"type": "linear", "columns": {"c": {"transform": "log"}}}, r"'c' is -[\d.]+ in row \d+"),
        ({"type": "linear", "columns": {"colour": {"as": "number"}}}, "cannot be read as a number"),
        ({"type": "linear", "weights": "c"}, "at least 0"),
        ({"type": "linear", "interactions": [["a", "a"]]}, "degree"),
        ({"type": "linear", "validation": {"time": "colour"}}, "needs dates or numbers"),
        ({"type": "logistic"}, "too many to be classes"),
        ({"type": "logistic", "target": "same"}, "is always '1'"),
        ({"type": "logistic", "target": "flag", "positive": "maybe"}, "the classes are"),
        ({"type": "logistic", "target": "kind", "threshold": 0.3}, "applies to two classes"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises((InputError, ValidationError), match=message):
        fit(TABLE, **settings)


def test_ids_and_constants_are_left_out_with_a_warning():
    model = fit(TABLE, "ridge")
    assert {("id_column", "id"), ("constant_column", "same")} <= codes(model)
    assert not {"id", "same"} & {given.name for given in model.summary.inputs}


@pytest.mark.parametrize("settings", [{"type": "lasso"}, {"type": "logistic", "target": "flag"}])
def test_the_resolved_settings_train_the_same_model_again(settings):
    first = fit(TABLE, **settings).summary
    again = fit(TABLE, **first.settings.model_dump()).summary
    assert again.settings == first.settings
    assert [c.estimate for c in again.coefficients] == pytest.approx(
        [c.estimate for c in first.coefficients], abs=1e-12
    )
