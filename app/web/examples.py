"""The small table behind the examples at /docs."""

HOUSES = [
    {"size": 450, "price": 100},
    {"size": 324, "price": 78},
    {"size": 844, "price": 123},
]
HOUSES_CSV = "size,price\n" + "".join(f"{row['size']},{row['price']}\n" for row in HOUSES)
