"""The functions of `frieze.backend`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend.base import BackendRep, namedtupledict

import frieze

# ONNX's test runner passes a test's tolerances on to the backend.
_TOLERANCES = ("rtol", "atol")


def _named(inputs: Any, names: Sequence[str]) -> dict[str, Any]:
    if isinstance(inputs, Mapping):
        return dict(inputs)
    values = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(values) != len(names):
        raise frieze.InvalidInputError(
            f"the inputs are {list(names)}, but the number of values is {len(values)}"
        )
    return dict(zip(names, values, strict=True))


class PreparedModel(BackendRep):  # type: ignore[misc, unused-ignore]
    """What `prepare` returns."""

    def __init__(self, model: onnx.ModelProto, **options: Any) -> None:
        graph = model.graph
        self._constants = {tensor.name for tensor in graph.initializer}
        self._constants |= {tensor.values.name for tensor in graph.sparse_initializer}
        self._inputs = [port.name for port in graph.input if port.name not in self._constants]
        self._outputs = [port.name for port in graph.output]
        self._tuple = namedtupledict("Outputs", self._outputs)
        self._session = frieze.Session(frieze.load(model.SerializeToString()), **options)

    def run(self, inputs: Any, **options: Any) -> tuple[Any, ...]:
        """Takes a list in the graph's order, a dict, or one array, and `Session.run`'s options.

        The outputs can be indexed by position or by name.
        """
        feed = _named(inputs, self._inputs)
        if constants := sorted(self._constants & feed.keys()):
            raise frieze.InvalidInputError(
                f"{constants} are initializers; to feed one, name it in frieze.Model.select"
            )
        results = self._session.run(feed, **options)
        outputs: tuple[Any, ...] = self._tuple(*(results[name] for name in self._outputs))
        return outputs


def supports_device(device: str) -> bool:
    return device.partition(":")[0] == "CPU"


def prepare(model: onnx.ModelProto, device: str = "CPU", **options: Any) -> PreparedModel:
    if not supports_device(device):
        raise frieze.UnsupportedError(f"there is no device {device!r}: Frieze runs on the CPU")
    return PreparedModel(
        model, **{key: value for key, value in options.items() if key not in _TOLERANCES}
    )


def is_compatible(model: onnx.ModelProto, device: str = "CPU", **options: Any) -> bool:
    """False if Frieze lacks the device, or an op or a dtype that the model needs."""
    try:
        prepare(model, device, **options)
    except frieze.UnsupportedError:
        return False
    return True


def run_model(
    model: onnx.ModelProto, inputs: Any, device: str = "CPU", **options: Any
) -> tuple[Any, ...]:
    return prepare(model, device, **options).run(inputs)


def _type_of(value: Any) -> onnx.TypeProto:
    if isinstance(value, list):
        item = onnx.helper.np_dtype_to_tensor_dtype(np.asarray(value[0] if value else 0.0).dtype)
        return onnx.helper.make_sequence_type_proto(onnx.helper.make_tensor_type_proto(item, None))
    array = np.asarray(value)
    element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnx.helper.make_tensor_type_proto(element, array.shape)


def run_node(
    node: onnx.NodeProto,
    inputs: Any,
    device: str = "CPU",
    outputs_info: object = None,
    *,
    opset_version: int | None = None,
    **options: Any,
) -> tuple[Any, ...]:
    """Runs one node, by default at its domain's newest opset. A list among `inputs` is a sequence.

    `outputs_info` is not needed, since Frieze infers the types.
    """
    feed = _named(inputs, [name for name in node.input if name])
    graph = onnx.helper.make_graph(
        [node],
        node.op_type,
        [onnx.helper.make_value_info(name, _type_of(value)) for name, value in feed.items()],
        [onnx.helper.make_empty_tensor_value_info(name) for name in node.output if name],
    )
    newest = {"": onnx.defs.onnx_opset_version(), "ai.onnx.ml": onnx.defs.onnx_ml_opset_version()}
    opset = onnx.helper.make_opsetid(node.domain, opset_version or newest.get(node.domain, 1))
    return run_model(onnx.helper.make_model(graph, opset_imports=[opset]), feed, device, **options)
