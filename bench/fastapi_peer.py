"""ONNX Runtime behind FastAPI, for uvicorn to run, with the model's path in PEER_MODEL.

It has two routes, which read the same requests as `frieze serve`. /usual is written as FastAPI's
tutorial has it. /tuned has no validation and no hand-off to a thread, and uses orjson.
"""

import os
from typing import Any

import numpy as np
import onnxruntime
import orjson
from fastapi import FastAPI, Request, Response

DTYPES = {"FP32": "float32", "INT64": "int64"}

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(os.environ["PEER_MODEL"], options)
names = [output.name for output in session.get_outputs()]
app = FastAPI()


def run(tensors: list[dict[str, Any]], binary: bytes) -> list[Any]:
    feeds = {}
    for tensor in tensors:
        dtype = DTYPES[tensor["datatype"]]
        if "data" in tensor:
            flat = np.array(tensor["data"], dtype)
        else:
            size = tensor["parameters"]["binary_data_size"]
            flat, binary = np.frombuffer(binary[:size], dtype), binary[size:]
        feeds[tensor["name"]] = flat.reshape(tensor["shape"])
    return list(zip(names, session.run(None, feeds), strict=True))


@app.post("/usual")  # type: ignore[untyped-decorator]
def usual(request: dict[str, Any]) -> dict[str, Any]:
    outputs = run(request["inputs"], b"")
    return {"outputs": [{"name": n, "shape": y.shape, "data": y.tolist()} for n, y in outputs]}


@app.post("/tuned")  # type: ignore[untyped-decorator]
async def tuned(request: Request) -> Response:
    body = await request.body()
    length = int(request.headers["Inference-Header-Content-Length"])
    outputs = run(orjson.loads(body[:length])["inputs"], body[length:])
    reply = {"outputs": [{"name": n, "shape": y.shape, "data": y} for n, y in outputs]}
    return Response(orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY))
