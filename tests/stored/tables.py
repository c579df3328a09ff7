"""The tables that a release's fixture is trained on, and a request for every kind of model."""

import numpy as np

WORDS = ["bright", "quiet", "small", "garden", "view", "old", "near", "park", "and", "with"]
EXTRAS = ["lift", "cellar", "garage", "pool"]
STOPS = ["non-stop", "1 stop", "2 stops", "3 stops"]
OFFSETS = ["+01:00", "+02:00", "-05:00", "Z"]


def table(seed, rows=160):
    """Every column type, with missing values, written the European way."""
    random, records = np.random.default_rng(seed), []
    for n in range(1, rows + 1):
        size, age, stops = random.uniform(40, 200), random.integers(0, 60), random.integers(4)
        area = random.choice(
            ["North", "South", "Süd-Ost", "East", "Isle"], p=[0.3] * 3 + [0.05] * 2
        )
        signal = size / 50 - age / 30 + (area == "South") - stops / 3
        record = {
            "id": n,
            "size": f"{size:.1f}" if n % 11 else "",
            "age": age if n % 17 else -200,
            "plot": f"{random.uniform(100, 900):.0f} m2",
            "code": random.choice([10, 20, 35]),
            "area": area if n % 13 else "",
            "stops": STOPS[stops],
            "new": random.random() < 0.4,
            "day": f"{n % 28 + 1:02}/{n % 3 + 1:02}/2024" if n % 19 else "",
            "seen": f"2024-03-{n % 9 + 22}T{n % 3 * 7 + 1:02}:15:00{OFFSETS[n % 4]}",
            "at": f"{8 + n % 4:02}:30",
            "took": f"{n % 5 + 1}h {n % 4 * 15}m",
            "extras": ", ".join(random.choice(EXTRAS, n % 3 + 1, replace=False)),
            "note": " ".join(random.choice(WORDS, 6)),
            "times": random.integers(0, 4),
            "share": f"{random.uniform(0.2, 3):.2f}",
            "price": round(200 * np.exp(signal / 4 + random.normal(0, 0.1))),
            "sold": "yes" if signal + 1.5 * random.logistic() > 1.5 else "no",
            "grade": "ABCDEF"[int(np.clip(signal + 2.5 * random.logistic() + 1.5, 0, 5))],
        }
        records.append([str(cell).replace(".", ",") for cell in record.values()])
    return "\n".join(map(";".join, [[*record], *records])).encode()


def request(type, target, features, **settings):
    return {"type": type, "target": target, "features": features.split(), **settings}


EVERYTHING = "size age plot code area stops new day seen at took extras note"
PORTABLE = "size age code area stops new day at"  # What SQL and ONNX can read.
PLAIN = "size plot area new"
SHAPES = {
    "size": {"knots": 3},
    "age": {"degree": 3, "missing": [-200]},
    "plot": {"transform": "log"},
    "code": {"as": "category"},
    "area": {"max_levels": 3},
}
PAIRS = [["size", "age"], ["size", "area"], ["area", "new"], ["day", "new"]]
CURVED = {"columns": SHAPES, "interactions": PAIRS}

MODELS = {
    "linear": request("linear", "price", PORTABLE + " plot", **CURVED),
    "linear-all": request("linear", "price", EVERYTHING),
    "logged": request(
        "linear",
        "price",
        "size plot area took",
        columns={"price": {"transform": "log"}, "plot": {"transform": "log1p", "knots": 2}},
    ),
    "counted": request("linear", "price", PLAIN, weights="times"),
    "weighted": request("linear", "price", PLAIN, weights="share", intercept=False),
    "timed": request("linear", "took", "size seen", validation={"time": "seen"}),
    "ridge": request("ridge", "price", EVERYTHING, **CURVED),
    "ridge-portable": request("ridge", "price", PORTABLE, **CURVED),
    "lasso": request(
        "lasso",
        "price",
        EVERYTHING,
        columns={"price": {"transform": "log1p"}},
        lambda_rule="one_standard_error",
    ),
    "elastic": request(
        "elastic_net", "price", PLAIN, standardize=False, validation={"group": "code"}
    ),
    "descended": request("ridge", "price", PLAIN, solver="mini_batch", max_epochs=3),
    "logistic": request("logistic", "sold", EVERYTHING, threshold={"beta": 2}, **CURVED),
    "likelihood": request("logistic", "sold", PLAIN, weights="times", **{"lambda": 0}),
    "balanced": request("logistic", "new", "size area", class_weight="balanced", positive=False),
    "softmax": request("logistic", "grade", PORTABLE, l1_ratio=0.5, **CURVED),
    "softmax-likelihood": request("logistic", "grade", "size new", **{"lambda": 0}),
    "numbered": request("logistic", "code", PLAIN, validation={"holdout": 0}),
    "bayes": request("naive_bayes", "grade", EVERYTHING, smoothing=0.5, weights="share"),
    "bayes-binary": request(
        "naive_bayes", "sold", PORTABLE + " plot", columns={"plot": {"transform": "log"}}
    ),
    "auto": request("auto", "price", "size age area stops"),
    "auto-classes": request("auto", "sold", "size age area", threshold={"beta": 1}),
    "empty": request("ridge", "price", ""),
}
QUEUED = request("ridge", "price", PLAIN, weights="share", **{"lambda": 0.1})
