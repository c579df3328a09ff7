"""Certified and published results, and held-out scores on public data, through the API."""

import json

import pandas as pd
import pytest
from pytest import approx

from tests.e2e.harness import ok

NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{number}" for number in range(1, 6)]


def coefficients(api, name, field):
    return [term[field] for term in ok(api.get(f"/models/{name}"))["coefficients"]]


def upload(api, frame, **options):
    return api.upload(frame.to_csv(index=False).encode(), **options)["id"]


@pytest.mark.parametrize("problem", NIST)
def test_nist_to_thirteen_digits(api, name, shared_data, problem):
    certified = json.loads((shared_data / "nist" / "certified.json").read_text())[problem]
    model = certified["model"]
    api.train(
        name,
        type="linear",
        dataset=upload(api, pd.DataFrame(certified["data"])),
        target=model["response"],
        intercept=model["intercept"],
        columns={model["predictors"][0]: {"degree": model["degree"] or 1}},
    )
    expected = [float(text) for text in certified["coefficients"]]
    assert coefficients(api, name, "estimate") == approx(expected, rel=1e-13, abs=0)
    errors = [float(text) for text in certified["coefficient_sd"]]
    exact_fit = 0 if any(errors) else 1e-12
    assert coefficients(api, name, "std_error") == approx(errors, rel=1e-12, abs=exact_fit)
    r2 = ok(api.get(f"/models/{name}/metrics"))["train"]["r2"]
    assert r2 == approx(float(certified["r_squared"]), rel=1e-9)


def test_the_prostate_table_of_the_elements_of_statistical_learning(api, name, shared_data):
    frame = pd.read_csv(shared_data / "prostate.data", sep="\t", index_col=0)
    inputs = frame.columns[:8]
    frame[inputs] = (frame[inputs] - frame[inputs].mean()) / frame[inputs].std()
    train, test = (upload(api, frame[frame.train == side]) for side in "TF")
    api.train(name, type="linear", dataset=train, target="lpsa", features=list(inputs))
    assert coefficients(api, name, "estimate") == approx(
        [2.4649, 0.6795, 0.2631, -0.1415, 0.2101, 0.3052, -0.2885, -0.0213, 0.2670], abs=5e-5
    )
    assert coefficients(api, name, "std_error") == approx(
        [0.0893, 0.1266, 0.0956, 0.1013, 0.1022, 0.1236, 0.1545, 0.1452, 0.1536], abs=5e-5
    )
    mse = ok(api.post(f"/models/{name}/evaluate", json={"dataset": test}))["mse"]
    assert mse == approx(0.5213, abs=5e-5)


def test_the_heart_disease_table_of_the_elements_of_statistical_learning(api, name, shared_data):
    dataset = api.upload((shared_data / "SAheart.data").read_bytes())["id"]
    api.train(
        name,
        type="logistic",
        dataset=dataset,
        target="chd",
        exclude=["adiposity", "typea"],
        **{"lambda": 0},
    )
    published = {
        "(intercept)": (-4.1296, 0.9642),
        "sbp": (0.0058, 0.0056),
        "tobacco": (0.0795, 0.0262),
        "ldl": (0.1848, 0.0574),
        "famhist=Present": (0.9392, 0.2249),
        "obesity": (-0.0345, 0.0291),
        "alcohol": (0.0006, 0.0045),
        "age": (0.0425, 0.0102),
    }
    terms = ok(api.get(f"/models/{name}"))["coefficients"]
    ours = {term["term"]: (term["estimate"], term["std_error"]) for term in terms}
    assert ours == {term: approx(pair, abs=5e-5) for term, pair in published.items()}


def held_out_metrics(api, name, path, options=None, **settings):
    """Trains on four rows of every five, and scores the fifth."""
    dataset, rows, page = api.upload(path.read_bytes(), **options or {})["id"], [], {"next": ""}
    while page["next"] is not None:
        cursor = {"cursor": page["next"]} if page["next"] else {}
        page = ok(api.get(f"/datasets/{dataset}/rows", params={"limit": 1_000, **cursor}))
        rows += page["items"]
    api.train(name, rows=[row for number, row in enumerate(rows) if number % 5 != 4], **settings)
    assert len(api.predict(name, *rows[4::5])["predictions"]) == len(rows) // 5
    return ok(api.post(f"/models/{name}/evaluate", json={"rows": rows[4::5]}))


@pytest.mark.parametrize(
    ("file", "type", "target", "metric", "least"),
    [
        ("Telco-Customer-Churn.csv", "logistic", "Churn", "roc_auc", 0.83),
        ("SMSSpamCollection", "naive_bayes", "column_1", "f1", 0.93),
        ("Data_Train.xlsx", "ridge", "Price", "r2", 0.86),
        ("ames_train.csv", "lasso", "SalePrice", "r2", 0.89),
        ("winequality-red.csv", "logistic", "quality", "accuracy", 0.5),
    ],
)
def test_default_settings(api, name, shared_data, file, type, target, metric, least):
    options = {"header_row": 0} if file == "SMSSpamCollection" else {}
    metrics = held_out_metrics(api, name, shared_data / file, options, type=type, target=target)
    assert metrics[metric] >= least


def test_thousands_of_levels(api, name, shared_data):
    codes = ["User_ID", "Product_ID", "Occupation", *(f"Product_Category_{n}" for n in (1, 2, 3))]
    settings = {
        "type": "ridge",
        "target": "Purchase",
        "columns": {code: {"as": "category"} for code in codes},
    }
    assert held_out_metrics(api, name, shared_data / "blackfriday.csv", **settings)["rmse"] <= 2_720
