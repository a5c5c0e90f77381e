"""IOBinding: inputs and outputs that are named once, for many runs."""

import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from frieze.onnxruntime import _errors
from frieze.onnxruntime._options import RunOptions
from frieze.onnxruntime._types import element_type_of
from frieze.onnxruntime._value import OrtValue, array_text, require_cpu, unwrapped

if TYPE_CHECKING:
    from frieze.onnxruntime._session import InferenceSession


def _at_address(address: int, element_type: int | DTypeLike, shape: Sequence[int]) -> OrtValue:
    dtype = element_type_of(element_type).dtype
    if dtype.hasobject:
        raise RuntimeError("strings cannot be bound by address")
    if any(size < 0 for size in shape):
        raise RuntimeError(f"a buffer cannot have shape {list(shape)}")
    size = math.prod(shape) * dtype.itemsize
    if size == 0:
        return OrtValue(np.empty(shape, dtype))
    if not address:
        raise RuntimeError(f"a buffer of shape {list(shape)} cannot be at address 0")
    memory = memoryview((ctypes.c_char * size).from_address(address))
    return OrtValue(np.ndarray(shape, dtype, memory))


class IOBinding:
    """Inputs are read where they lie at each run. Memory bound by address must outlive the runs."""

    def __init__(self, session: "InferenceSession") -> None:
        self._names = {
            port.name for port in session.get_inputs() + session.get_overridable_initializers()
        }
        self._inputs: dict[str, Any] = {}
        self._buffers: dict[str, OrtValue | None] = {}  # None where the run is to allocate.
        self._outputs: dict[str, OrtValue] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: Any) -> None:
        if name not in self._names:
            raise RuntimeError(f"the model has no input {name!r}")
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self.bind_cpu_input(name, unwrapped(ortvalue))

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: int | DTypeLike,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        require_cpu(device_type)
        self.bind_ortvalue_input(name, _at_address(buffer_ptr, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._buffers[name] = self._outputs[name] = ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: int | DTypeLike | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        require_cpu(device_type)
        if buffer_ptr is None:
            self._buffers[name] = None
            self._outputs.pop(name, None)
        elif element_type is None or shape is None:
            raise ValueError(f"the buffer for output {name!r} needs an element_type and a shape")
        else:
            self.bind_ortvalue_output(name, _at_address(buffer_ptr, element_type, shape))

    def get_outputs(self) -> list[OrtValue]:
        """In the order in which they were bound."""
        return [self._outputs.get(name, OrtValue(None)) for name in self._buffers]

    def copy_outputs_to_cpu(self) -> list[Any]:
        values = map(unwrapped, self.get_outputs())
        return [None if value is None else value.copy() for value in values]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._buffers.clear()
        self._outputs.clear()

    def synchronize_inputs(self) -> None:
        """There is nothing to wait for on a CPU."""

    synchronize_outputs = synchronize_inputs

    def _run(self, session: "InferenceSession", options: RunOptions | None) -> None:
        if not self._buffers:
            raise RuntimeError("no output is bound")
        try:
            results = session.run_with_ort_values(list(self._buffers), self._inputs, options)
        except (ValueError, _errors.InvalidArgument, _errors.Fail) as error:
            raise RuntimeError(str(error)) from error
        # Buffers are filled after the run, since programs bind one as a state's input and output.
        for (name, buffer), result in zip(self._buffers.items(), results, strict=True):
            if buffer is None:
                self._outputs[name] = result
                continue
            given, made = buffer.numpy(), result.numpy()
            if (given.dtype, given.shape) != (made.dtype, made.shape):
                raise RuntimeError(
                    f"output {name!r} is {array_text(made)}, but is bound to {array_text(given)}"
                )
            given[...] = made
