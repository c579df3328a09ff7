import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from core.errors import InputError
from core.profile.association import explained
from core.profile.profiling import profile
from core.profile.variables import variable

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def profiled(read):
    def profiled(columns, target=None):
        file = io.BytesIO()
        pd.DataFrame(columns).to_parquet(file)
        return profile(read(file.getvalue()).table, target)

    return profiled


def flagged(result, code):
    return {alert.column for alert in result.alerts if alert.code == code}


def test_figures_agree_with_pandas_and_scipy(profiled, rng):
    x = pd.Series(rng.lognormal(size=500)).mask(rng.random(500) < 0.1)
    frame = pd.DataFrame({"^x.*$": x, "*": rng.normal(size=500) + x.fillna(0), "g": ["a"] * 500})
    frame = pd.concat([frame, frame[:7]], ignore_index=True)
    result = profiled(frame)
    column, x = result.columns[0], frame["^x.*$"].dropna()
    assert (column.count, column.distinct, column.sampled) == (len(x), x.nunique(), [])
    assert [column.mean, column.std, column.skewness, column.kurtosis] == pytest.approx(
        [x.mean(), x.std(), stats.skew(x), stats.kurtosis(x)]
    )
    assert (column.min, column.max) == (x.min(), x.max())
    assert column.quantiles["p25"] == pytest.approx(x.quantile(0.25))
    assert sum(bin.rows for bin in column.histogram) == len(x)
    assert column.outliers == (x > x.quantile(0.75) + 1.5 * stats.iqr(x)).sum()
    assert result.correlations[0].value == pytest.approx(frame["^x.*$"].corr(frame["*"]))
    assert (result.duplicate_rows, result.sample) == (7, None)


def test_a_large_table_has_exact_moments_and_says_what_is_sampled(profiled, rng):
    x = 1.7e12 + np.sort(rng.exponential(1000, size=150_000))
    result = profiled({"x": x})
    [column] = result.columns
    assert [column.std, column.skewness] == pytest.approx([x.std(ddof=1), stats.skew(x)], rel=1e-6)
    assert column.distinct == pytest.approx(len(set(x)), rel=0.02)
    assert column.sampled == ["distinct", "quantiles", "histogram", "outliers"]
    assert result.sample.rows == 100_000


@pytest.mark.parametrize("rows", [1, 2, 3, 40])
def test_odd_columns_give_finite_figures_whichever_is_the_target(read, rows):
    lines = [
        f"{(-1) ** n * 1.7e308},{n}e-320,0.1,,"
        f"2024-03-{n % 9 + 1:02},1{n % 9}:00,{n}h,{n % 2 > 0},c{n}"
        for n in range(rows)
    ]
    table = read("a,b,c,empty,d,e,f,g,h\n" + "\n".join(lines)).table
    for target in "abcdefgh":
        result = profile(table, target)
        assert (result.columns[2].mean, result.columns[4].min) == (0.1, "2024-03-01")
    with pytest.raises(InputError, match="Did you mean 'empty'"):
        profile(table, "emty")


def test_relations_are_ranked_with_group_means(profiled, rng):
    group = rng.choice(["a", "b", "B"], 300)
    y = (group != "a") * 3 + rng.normal(size=300)
    first, second = profiled(
        {"noise": rng.normal(size=300), "g": group, "y": y}, "y"
    ).target.relations
    assert (first.column, second.column) == ("g", "noise")
    assert [g.mean for g in first.groups] == pytest.approx(
        [y[group != "a"].mean(), y[group == "a"].mean()]
    )


def groups_of(result, column):
    relation = next(one for one in result.target.relations if one.column == column)
    return {g.value: (g.rows, pytest.approx(g.mean)) for g in relation.groups}, relation.others


def by_pandas(frame, column):
    found = frame.groupby(column)["y"].agg(["size", "mean"])
    return {str(value): (rows, mean) for value, rows, mean in found.itertuples()}


def test_a_list_is_grouped_by_item_and_a_category_by_level(profiled, rng):
    dishes = ["North Indian", "Chinese", "Cafe", "Pizza", "Thai", "Bakery"]
    served = [[*rng.choice(dishes, rng.integers(1, 4), replace=False)] for _ in range(400)]
    frame = pd.DataFrame(
        {
            "served": served,
            "place": rng.choice(["Leeds, UK", "Lyon, FR"], 400),
            "y": rng.random(400),
        }
    )
    result = profiled(frame.assign(served=frame["served"].str.join(", ")), "y")
    assert groups_of(result, "served") == (by_pandas(frame.explode("served"), "served"), None)
    assert groups_of(result, "place") == (by_pandas(frame, "place"), None)


def test_codes_are_grouped_by_level_and_amounts_by_range(profiled, rng):
    codes = rng.choice([1, 14, 30, 37, 94, 148, 162, 166, 184, 189, 191, 208, 216], 600)
    frame = pd.DataFrame({"country_code": codes, "age": rng.integers(18, 80, 600), "y": codes % 7})
    result = profiled(frame, "y")
    assert groups_of(result, "country_code") == (by_pandas(frame, "country_code"), None)
    ages, others = groups_of(result, "age")
    assert (len(ages), others) == (10, None) and all(" to " in label for label in ages)


def test_the_levels_that_are_not_listed_are_counted(profiled, rng):
    shops = np.repeat([f"shop {n}" for n in range(70)], [9] * 50 + [3] * 20)
    frame = pd.DataFrame({"shop": [*shops, None], "y": rng.random(511)})
    groups, others = groups_of(profiled(frame, "y"), "shop")
    assert groups == by_pandas(frame[:450], "shop") | {None: (1, frame["y"][510])}
    assert (others.groups, others.rows) == (20, 60)
    assert others.mean == pytest.approx(frame["y"][450:510].mean())


def test_zomato_by_rating(read, shared_data):
    path = shared_data / "zomato.csv"
    result = profile(read(path.read_bytes()).table, "Aggregate rating")
    frame = pd.read_csv(path, encoding="latin-1").rename(columns={"Aggregate rating": "y"})
    served = frame[frame["Cuisines"].str.contains("North Indian", na=False)]
    assert groups_of(result, "Cuisines")[0]["North Indian"] == (3960, served["y"].mean())
    assert groups_of(result, "Country Code") == (by_pandas(frame, "Country Code"), None)


@pytest.mark.parametrize(("classes", "rows"), [(["churned", "stayed"], 90), (["DE", "FR"], 100)])
def test_a_targets_na_is_no_class_unless_among_codes(profiled, classes, rows):
    result = profiled({"g": ["a", "b"] * 50, "y": np.repeat([*classes, "NA"], [40, 50, 10])}, "y")
    assert sum(group.rows for group in result.target.relations[0].groups) == rows


@pytest.mark.parametrize(("classes", "has_setting"), [("ab", True), ("abc", False)])
def test_a_rare_class_is_advised_a_threshold(profiled, classes, has_setting):
    y = np.repeat([*classes], [10] + [190] * (len(classes) - 1))
    (alert,) = (a for a in profiled({"y": y}, "y").alerts if a.code == "imbalance")
    assert "threshold" in alert.message and "class_weight" not in alert.message
    assert ('`"threshold"' in alert.message) == has_setting  # Training refuses it for three.


@pytest.mark.parametrize("classes", [False, True])
def test_explained_is_the_leave_one_out_score(rng, classes):
    group = np.append(rng.integers(0, 5, 59), 9)
    y = group + rng.integers(0, 2, 60)
    outcome = np.eye(y.max() + 1)[y] if classes else y[:, None]
    error = total = 0
    for row in range(60):
        others = np.arange(60) != row
        peers = others & (group == group[row])
        error += ((outcome[row] - outcome[peers if peers.any() else others].mean(0)) ** 2).sum()
        total += ((outcome[row] - outcome[others].mean(0)) ** 2).sum()
    target = variable(pl.Series(y.astype(str) if classes else y))
    assert explained(variable(pl.Series(group.astype(str))), target) == pytest.approx(
        1 - error / total
    )
    assert explained(variable(pl.Series(np.arange(60).astype(str))), target) < 1e-12


def test_leaks_of_a_number_are_told_from_strong_predictors(profiled, rng):
    kind = rng.integers(0, 3, 600)
    size = rng.normal(size=600)
    y = 10 * kind + size + rng.normal(scale=0.3, size=600)
    honest = {"kind": kind.astype(str).astype(object) + "x", "gauge": y + rng.normal(size=600)}
    assert not flagged(profiled(honest | {"size": size, "y": y}, "y"), "leak")
    y = rng.normal(size=600)
    leaks = {"taxed": 1.2 * y, "exp": np.exp(3 * y), "grade": pd.cut(y, 4, labels=[*"abcd"])}
    assert flagged(profiled(leaks | {"size": size, "y": y}, "y"), "leak") == set(leaks)


def test_leaks_of_a_class_are_told_from_strong_predictors(profiled, rng):
    score = rng.normal(size=600)
    y = score > 0.5
    leaks = {
        "score": score,
        "status": np.where(y, "left", "here"),
        "refund": np.where(y, rng.random(600), np.nan),
    }
    honest = {"strong": 4 * y + rng.normal(size=600), "shop": [f"s{n % 450}" for n in range(600)]}
    assert flagged(profiled(leaks | honest | {"y": y}, "y"), "leak") == set(leaks)


def test_each_alert_fires_on_its_column_only(profiled, rng):
    plain = rng.normal(50, 10, 1000)
    result = profiled(
        {
            "plain": plain,
            "count": rng.poisson(3, 1000),
            "hour": rng.integers(0, 24, 1000),
            "id": range(1000),
            "constant": ["same"] * 1000,
            "mostly_missing": np.where(rng.random(1000) < 0.7, np.nan, rng.random(1000)),
            "skewed": rng.lognormal(size=1000),
            "sentinel": np.where(rng.random(1000) < 0.1, 999, rng.integers(18, 90, 1000)),
            "store_code": rng.integers(100, 140, 1000),
            "near_duplicate": plain * 1.8 + rng.normal(size=1000),
            "imbalance": rng.random(1000) < 0.05,
        },
        "imbalance",
    )
    alerts = {alert.column: alert for alert in result.alerts}
    assert '{"sentinel": {"missing": [999]}}' in alerts["sentinel"].message
    assert alerts.pop("store_code").code == "numeric_codes"
    assert all(alert.code == column for column, alert in alerts.items())
    assert len(alerts) == 7
