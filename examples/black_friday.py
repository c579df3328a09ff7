"""Who spends most, and how much will a shopper spend? Shows what auto tried, and edits the winner.

Start `lineal serve`, then: python examples/black_friday.py blackfriday.csv [URL]
"""

from walkthrough import api, path, show

sales = api.derive("FROM raw WHERE Purchase IS NOT NULL", {"raw": path}, name="sales")
show(
    "Mean purchase by age and gender",
    """SELECT Age, round(avg(Purchase) FILTER (Gender = 'F')) AS women,
        round(avg(Purchase) FILTER (Gender = 'M')) AS men
    FROM sales GROUP BY Age ORDER BY Age""",
    sales=sales,
)

model = api.train("black-friday", sales, target="Purchase")
summary = model.describe()
print("\nWhat auto tried")
for entry in summary["leaderboard"]:
    print("*" if entry["winner"] else " ", f"{entry['score']:.0f}", "; ".join(entry["changes"]))
print("The winner:", summary["request"])
print(f"RMSE on held-out rows: {model.metrics()['validation']['rmse']:.0f}")

# A new shopper has no history, so hold out whole shoppers and do without their ids.
edits = {"exclude": ["User_ID"], "validation": {"group": "User_ID"}}
model = api.train("black-friday", sales, **summary["request"] | edits)
print(f"RMSE for new shoppers: {model.metrics()['validation']['rmse']:.0f}")

rows = sales.read(1)
(answer,) = model.predict(rows)
print(f"The first shopper spent {rows[0]['Purchase']}; predicted {answer['value']:.0f}.")
