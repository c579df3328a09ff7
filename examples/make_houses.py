"""Write houses.csv: invented house sales, the same on every run."""

import csv
import math
import random
from datetime import date, timedelta
from pathlib import Path

SALES = 300
FIRST_DAY = date(2023, 1, 1)
# Each district's share of the sales, and what it adds to the price.
DISTRICTS = {
    "Riverside": (0.32, 22_000),
    "Northgate": (0.28, 0),
    "Old Town": (0.22, 54_000),
    "Mill Fields": (0.18, -27_000),
}
MISSING_SHARES = {"year_built": 0.03, "garden": 0.02}


def sale(number: int, chance: random.Random) -> dict[str, object]:
    size = round(chance.lognormvariate(4.65, 0.27))
    bedrooms = max(1, round(size / 36 + chance.gauss(0, 0.7)))
    year_built = round(chance.triangular(1925, 2022, 1995))
    [district] = chance.choices(list(DISTRICTS), [share for share, _ in DISTRICTS.values()])
    garden = chance.random() < 0.6
    day = chance.randrange(730)
    price = (
        48_000
        + 2_100 * size
        + 7_000 * bedrooms
        + 520 * (year_built - 1980)
        + DISTRICTS[district][1]
        + 18_000 * garden
        + 20 * day
        + chance.gauss(0, 19_000)
    )
    appeal = -1.5 + 2.0 * garden + 0.04 * (year_built - 1980) - 0.045 * (size - 105)
    return {
        "id": number,
        "size": size,
        "bedrooms": bedrooms,
        "year_built": year_built,
        "district": district,
        "garden": "yes" if garden else "no",
        "sold_on": FIRST_DAY + timedelta(days=day),
        "price": int(round(price, -2)),
        "sold_fast": "yes" if chance.random() < 1 / (1 + math.exp(-appeal)) else "no",
    }


def with_missing(row: dict[str, object], chance: random.Random) -> dict[str, object]:
    return row | {name: "" for name, share in MISSING_SHARES.items() if chance.random() < share}


def main() -> None:
    chance = random.Random(1)
    rows = [with_missing(sale(number, chance), chance) for number in range(1, SALES + 1)]
    with Path(__file__).with_name("houses.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
