"""What makes a restaurant's rating? Finds the columns that leak it, and trains without them.

Start `lineal serve`, then: python examples/zomato.py zomato.csv [URL]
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

target = "Aggregate rating"
profile = api.get(f"/datasets/{dataset['id']}/profile", params={"target": target}).json()
leaks = [alert["column"] for alert in profile["alerts"] if alert["code"] == "leak"]
print("Leaks:", ", ".join(sorted(leaks)))

request = {"type": "auto", "dataset": dataset["id"], "target": target, "exclude": leaks}
job = api.post("/models/zomato/train?wait=600", json=request).json()
if job["status"] != "succeeded":
    sys.exit(f"Training ended as {job['status']}: {job['error']}")
model = f"/models/zomato@{job['version']}"
print(f"R² on held-out rows: {api.get(f'{model}/metrics').json()['validation']['r2']:.3f}")

rows = api.get(f"/datasets/{dataset['id']}/rows?limit=1").json()["items"]
(answer,) = api.post(f"{model}/predict?explain=true", json={"rows": rows}).json()["predictions"]
print(f"{rows[0]['Restaurant Name']} is rated {rows[0][target]}; predicted {answer['value']:.1f}.")
contributions = answer["explanation"]["contributions"]
for column in sorted(contributions, key=lambda column: -abs(contributions[column]))[:3]:
    print(f"  {column}: {contributions[column]:+.2f}")
