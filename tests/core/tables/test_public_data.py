from collections import Counter

import pytest

from core.profile.profiling import profile

TABLES = {
    "zomato.csv": (9551, 21, {"Restaurant ID": "id", "Cuisines": "list", "Address": "text"}),
    "Country-Code.xlsx": (15, 2, {"Country Code": "number"}),
    "Data_Train.xlsx": (
        10_683,
        11,
        {"Date_of_Journey": "date", "Dep_Time": "time", "Duration": "duration", "Route": "list"},
    ),
    "Test_set.xlsx": (2671, 10, {"Arrival_Time": "category", "Total_Stops": "category"}),
    "blackfriday.csv": (29_117, 12, {"User_ID": "number", "Product_ID": "category"}),
    "prostate.data": (97, 11, {"column_1": "id", "train": "boolean", "lcavol": "number"}),
    "SAheart.data": (462, 11, {"row.names": "id", "famhist": "category"}),
    "SMSSpamCollection": (5574, 2, {"column_1": "category", "column_2": "text"}),
    "Telco-Customer-Churn.csv": (7043, 21, {"customerID": "id", "TotalCharges": "number"}),
    "bank-additional.csv": (4119, 21, {"emp.var.rate": "number", "y": "category"}),
    "winequality-red.csv": (1599, 12, {"density": "number"}),
    "ames_train.csv": (1460, 81, {"Id": "id", "LotFrontage": "number", "Alley": "category"}),
    "AirQualityUCI.csv": (9357, 15, {"Date": "date", "Time": "time", "CO(GT)": "number"}),
    "API_SP.DYN.LE00.IN_DS2_en_csv_v2.csv": (264, 61, {"2014": "number"}),
    "SeoulBikeData.csv": (8760, 14, {"Date": "date", "Temperature(°C)": "number"}),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_public_table_is_read_as_it_is(read, shared_data, name):
    rows, columns, types = TABLES[name]
    table = read(shared_data / name, header_row=0 if name == "SMSSpamCollection" else None)
    assert (table.info.rows, len(table.info.columns)) == (rows, columns)
    assert types.items() <= table.types.items()
    assert "unreadable_cells" not in table.warnings


@pytest.fixture
def alerts(read, shared_data):
    def alerts(name, target):
        found = profile(read(shared_data / name).table, target).alerts
        return {(alert.code, alert.column): alert.message for alert in found}

    return alerts


def test_zomato_has_two_leaks_and_a_constant(alerts):
    found = alerts("zomato.csv", "Aggregate rating")
    assert {column for code, column in found if code == "leak"} == {"Rating color", "Rating text"}
    assert ("constant", "Switch to order menu") in found


def test_black_friday_has_missing_values_and_codes(alerts):
    assert alerts("blackfriday.csv", "Purchase").keys() >= {
        ("often_missing", "Product_Category_2"),
        ("mostly_missing", "Product_Category_3"),
        *(("numeric_codes", name) for name in ("User_ID", "Occupation", "Product_Category_1")),
    }


def test_every_air_quality_measurement_has_a_sentinel(alerts):
    found = alerts("AirQualityUCI.csv", None)
    assert Counter(code for (code, _), message in found.items() if "-200" in message) == {
        "sentinel": 13
    }


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("ames_train.csv", "SalePrice"),
        ("Telco-Customer-Churn.csv", "Churn"),
        ("Data_Train.xlsx", "Price"),
        ("SeoulBikeData.csv", "Rented Bike Count"),
    ],
)
def test_an_honest_table_has_no_leak_or_sentinel(alerts, name, target):
    assert {code for code, _ in alerts(name, target)}.isdisjoint({"leak", "sentinel"})
