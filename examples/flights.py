"""What will a flight cost? Trains on one spreadsheet, and prices Test_set.xlsx from beside it.

Start `lineal serve`, then: python examples/flights.py Data_Train.xlsx [URL]
"""

import sys
from pathlib import Path

import httpx


def checked(response: httpx.Response) -> None:
    if response.is_error:
        response.read()
        sys.exit(response.json()["detail"])


path, url = Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "http://127.0.0.1:8000"
api = httpx.Client(base_url=url, timeout=610, event_hooks={"response": [checked]})

dataset = api.post("/datasets", content=path.read_bytes()).json()
print(f"Read {dataset['rows']:,} rows.")
print(", ".join(f"{column['name']} ({column['type']})" for column in dataset["columns"]))

request = {"type": "auto", "dataset": dataset["id"], "target": "Price"}
job = api.post("/models/flights/train?wait=600", json=request).json()
if job["status"] != "succeeded":
    sys.exit(f"Training ended as {job['status']}: {job['error']}")
model = f"/models/flights@{job['version']}"
print("The winner:", api.get(model).json()["request"])
print(f"R² on held-out rows: {api.get(f'{model}/metrics').json()['validation']['r2']:.3f}")

if (unpriced := path.with_name("Test_set.xlsx")).exists():
    flights = api.post("/datasets", content=unpriced.read_bytes()).json()
    answers = api.post(f"{model}/predict", json={"dataset": flights["id"]}).json()["predictions"]
    prices = [answer["value"] for answer in answers]
    print(f"Priced {len(prices):,} flights, from {min(prices):.0f} to {max(prices):.0f}.")
