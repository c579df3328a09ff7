"""The servers that Lineal is measured against: uvicorn --factory benchmarks.peers:NAME."""

import os
from pathlib import Path

import joblib
import numpy as np
import orjson
from fastapi import FastAPI, Request, Response

from benchmarks.customers import CATEGORIES, NUMBERS

FOLDER = Path(os.environ["PEER_FOLDER"])


def bare_asgi():
    async def app(scope, receive, send):
        await receive()
        headers = [(b"content-type", b"application/json"), (b"content-length", b"2")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": b"{}"})

    return app


def empty_fastapi():
    app = FastAPI()

    @app.post("/predict")
    async def predict():
        return {}

    return app


def _serving(probabilities):
    """The leanest route that a careful person would write: no schema, and the raw body."""
    app = FastAPI()

    @app.post("/predict")
    async def predict(request: Request):
        shares = probabilities(orjson.loads(await request.body())["rows"]).tolist()
        answers = [
            {"value": "yes" if yes >= 0.5 else "no", "probabilities": {"no": no, "yes": yes}}
            for no, yes in shares
        ]
        return Response(orjson.dumps({"predictions": answers}), media_type="application/json")

    return app


def onnxruntime():
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(FOLDER / "model.onnx", options)
    types = dict.fromkeys(NUMBERS, np.float32) | dict.fromkeys(CATEGORIES, object)

    def probabilities(rows):
        feed = {
            name: np.array([row[name] for row in rows], type)[:, None]
            for name, type in types.items()
        }
        return session.run(["probabilities"], feed)[0]

    return _serving(probabilities)


def scikit_learn():
    import pandas as pd

    pipeline = joblib.load(FOLDER / "model.joblib")
    return _serving(lambda rows: pipeline.predict_proba(pd.DataFrame(rows)))


def lightgbm():
    import lightgbm

    booster = lightgbm.Booster(model_file=FOLDER / "model.lightgbm")
    codes = [{level: code for code, level in enumerate(one)} for one in booster.pandas_categorical]
    coded = list(zip(CATEGORIES, codes, strict=True))

    def probabilities(rows):
        x = [[row[n] for n in NUMBERS] + [known[row[n]] for n, known in coded] for row in rows]
        yes = booster.predict(np.array(x), num_threads=1)
        return np.column_stack([1 - yes, yes])

    return _serving(probabilities)
