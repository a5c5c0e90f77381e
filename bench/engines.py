"""The peers behind one interface: open a model, and get a function from inputs to outputs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]
Run = Callable[[Tensors], Tensors]


def open_onnxruntime(model: Path, sample: Tensors, outputs: list[str], threads: int) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda feed: dict(zip(outputs, session.run(outputs, feed), strict=True))


def open_openvino(model: Path, sample: Tensors, outputs: list[str], threads: int) -> Run:
    import openvino

    def position(ports: list[Any], name: str) -> int:
        spellings = {name, tensor_name(name), name.removesuffix(":0")}
        for index, port in enumerate(ports):
            if spellings & port.get_names():
                return index
        raise LookupError(f"no port is named {name}")

    core = openvino.Core()
    graph = core.read_model(model)
    if model.suffix == ".pb":
        graph.add_outputs([tensor_name(name) for name in outputs])
    fed = {name: position(graph.inputs, name) for name in sample}
    graph.reshape({fed[name]: list(value.shape) for name, value in sample.items()})  # Its fastest.
    fetched = {name: position(graph.outputs, name) for name in outputs}
    config = {
        "INFERENCE_PRECISION_HINT": "f32",  # Or else bfloat16, on processors that have it.
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
    }
    request = core.compile_model(graph, "CPU", config).create_infer_request()

    def run(feed: Tensors) -> Tensors:
        result = request.infer({fed[name]: feed[name] for name in feed}, share_inputs=True)
        return {name: result[index] for name, index in fetched.items()}

    return run


def open_tensorflow(model: Path, sample: Tensors, outputs: list[str], threads: int) -> Run:
    import tensorflow

    v1 = tensorflow.compat.v1
    v1.logging.set_verbosity(v1.logging.ERROR)
    config = v1.ConfigProto(intra_op_parallelism_threads=threads, inter_op_parallelism_threads=1)
    session = v1.Session(graph=v1.Graph(), config=config)
    fed = {name: tensor_name(name) for name in sample}
    fetched = [tensor_name(name) for name in outputs]
    with session.graph.as_default():
        if model.is_dir():
            loaded = v1.saved_model.load(session, ["serve"], str(model))
            signature = loaded.signature_def["serving_default"]
            fed = {name: signature.inputs[name].name for name in sample}
            fetched = [signature.outputs[name].name for name in outputs]
        else:
            v1.import_graph_def(v1.GraphDef.FromString(model.read_bytes()), name="")

    def run(feed: Tensors) -> Tensors:
        values = session.run(fetched, {fed[name]: feed[name] for name in feed})
        return dict(zip(outputs, map(np.asarray, values), strict=True))

    return run


def tensor_name(name: str) -> str:
    return name if ":" in name else f"{name}:0"


# By the name of each one's module.
PEERS = {"onnxruntime": open_onnxruntime, "openvino": open_openvino, "tensorflow": open_tensorflow}


def native_peer(model: Path) -> str:
    """The one whose own format this is."""
    return "onnxruntime" if model.suffix == ".onnx" else "tensorflow"
