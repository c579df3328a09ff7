"""What does a flight cost, and what will one? Also prices Test_set.xlsx, if that is beside it.

Start `lineal serve`, then: python examples/flights.py Data_Train.xlsx [URL]
"""

from walkthrough import api, path, show

raw = api.upload(path)
for column in ("Airline", "Total_Stops"):
    show(
        f"Prices by {column}",
        f"""SELECT {column}, count(*) AS flights, round(avg(Price)) AS mean_price
        FROM flights GROUP BY ALL ORDER BY mean_price DESC""",
        flights=raw,
    )

flights = api.derive("SELECT DISTINCT * FROM raw ORDER BY ALL", {"raw": raw}, name="flights")
model = api.train("flights", flights, target="Price")
print("The winner:", model.describe()["request"])
print(f"R² on held-out rows: {model.metrics()['validation']['r2']:.3f}")

# The derived dataset kept the file's rules, so the model reads this one's cells as they are.
if (unpriced := path.with_name("Test_set.xlsx")).exists():
    prices = [prediction["value"] for prediction in model.predict(unpriced)]
    print(f"Priced {len(prices):,} flights, from {min(prices):.0f} to {max(prices):.0f}.")
