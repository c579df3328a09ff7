"""Where are restaurants rated best, and what makes a rating? Needs Country-Code.xlsx beside it.

Start `lineal serve`, then: python examples/zomato.py zomato.csv [URL]
"""

from walkthrough import api, path, show

restaurants = api.derive(
    """SELECT * EXCLUDE ("Country Code") FROM zomato LEFT JOIN countries USING ("Country Code")
    ORDER BY "Restaurant ID" """,
    {"zomato": path, "countries": path.with_name("Country-Code.xlsx")},
    name="restaurants",
)
show(
    "Restaurants and ratings by country. A rating of 0 means that there is none yet.",
    """SELECT Country, count(*) AS restaurants, count_if("Aggregate rating" = 0) AS unrated,
        round(avg(nullif("Aggregate rating", 0)), 2) AS rating
    FROM restaurants GROUP BY Country ORDER BY restaurants DESC, Country""",
    restaurants=restaurants,
)
show(
    "The commonest cuisines",
    """SELECT cuisine, count(*) AS restaurants
    FROM restaurants, unnest(list_distinct(Cuisines)) AS served(cuisine)
    GROUP BY cuisine ORDER BY restaurants DESC LIMIT 10""",
    restaurants=restaurants,
)

target = "Aggregate rating"
alerts = restaurants.profile(target)["alerts"]
leaks = [alert["column"] for alert in alerts if alert["code"] == "leak"]
print("\nLeaks:", ", ".join(sorted(leaks)))

model = api.train("zomato", restaurants, target=target, exclude=leaks)
print(f"R² on held-out rows: {model.metrics()['validation']['r2']:.3f}")

# Much of that is only telling which restaurants have a rating at all.
rated = api.derive(f'FROM r WHERE "{target}" > 0', {"r": restaurants}, name="rated")
model = model.retrain(rated)
print(f"R² among rated restaurants: {model.metrics()['validation']['r2']:.3f}")

rows = rated.read(1)
(answer,) = model.predict(rows, explain=True)
print(f"{rows[0]['Restaurant Name']} is rated {rows[0][target]}; predicted {answer['value']:.1f}.")
contributions = answer["explanation"]["contributions"]
for column in sorted(contributions, key=lambda column: -abs(contributions[column]))[:3]:
    print(f"  {column}: {contributions[column]:+.2f}")
