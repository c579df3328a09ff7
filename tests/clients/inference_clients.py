"""Prints what tritonclient and kserve, at their defaults, learn from a service.

Arguments: its URL, a model's name, and the columns to score as JSON.
"""

import asyncio
import json
import sys

import numpy as np
import tritonclient.http as triton
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig
from tritonclient.utils import InferenceServerException, triton_to_np_dtype

url, model, columns = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
client = triton.InferenceServerClient(url.removeprefix("http://"))
metadata = client.get_model_metadata(model)


def filled(tensor_type):
    for given in metadata["inputs"]:
        data = np.array(columns[given["name"]], dtype=triton_to_np_dtype(given["datatype"]))
        tensor = tensor_type(given["name"], list(data.shape), given["datatype"])
        tensor.set_data_from_numpy(data)
        yield tensor


def by_triton(**options):
    result = client.infer(model, list(filled(triton.InferInput)), **options)
    return {
        "healthy": [
            client.is_server_live(),
            client.is_server_ready(),
            client.is_model_ready(model),
        ],
        "absent_is_ready": client.is_model_ready("absent"),
        **{each["name"]: result.as_numpy(each["name"]).tolist() for each in metadata["outputs"]},
    }


async def by_kserve():
    kserve = InferenceRESTClient(RESTConfig(protocol="v2"))
    request = InferRequest(model, list(filled(InferInput)))
    result = await kserve.infer(url, request, model_name=model)
    return {
        "healthy": [
            await kserve.is_server_live(url),
            await kserve.is_server_ready(url),
            await kserve.is_model_ready(url, model),
        ],
        "absent_is_ready": await kserve.is_model_ready(url, "absent"),
        **{output.name: output.as_numpy().tolist() for output in result.outputs},
    }


def refusal():
    try:
        client.infer(model, list(filled(triton.InferInput))[1:])
    except InferenceServerException as error:
        return error.message()


answers = [
    by_triton(),
    by_triton(model_version="1", request_compression_algorithm="gzip"),
    asyncio.run(by_kserve()),
]
print(
    json.dumps({"server": client.get_server_metadata(), "answers": answers, "refusal": refusal()})
)
