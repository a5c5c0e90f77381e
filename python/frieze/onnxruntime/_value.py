"""OrtValue: a NumPy array, or another value that a model gives, under ONNX Runtime's methods."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from frieze.onnxruntime._types import element_type_of


def require_cpu(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise RuntimeError(f"there is no device {device_type!r}: Frieze runs on the CPU")


class OrtValue:
    """Made by its static methods, or by a run. It shares memory with the array it is made from."""

    def __init__(self, value: Any, declared_type: str = "") -> None:
        self._value = value
        self._declared_type = declared_type

    @staticmethod
    def ortvalue_from_numpy(
        numpy_obj: NDArray[Any], device_type: str = "cpu", device_id: int = 0, vendor_id: int = -1
    ) -> "OrtValue":
        require_cpu(device_type)
        array = np.asarray(numpy_obj, order="C")
        if array.dtype.kind in "OSU":
            raise RuntimeError("an OrtValue cannot be made from strings; feed the array itself")
        return OrtValue(array)

    @staticmethod
    def ortvalue_from_numpy_with_onnx_type(
        data: NDArray[Any], onnx_element_type: int
    ) -> "OrtValue":
        """Takes the bits of `data` for elements of another type of the same width."""
        dtype = element_type_of(onnx_element_type).dtype
        if dtype.itemsize != data.itemsize:
            raise RuntimeError(f"the elements of {data.dtype} are not as wide as those of {dtype}")
        return OrtValue.ortvalue_from_numpy(data.view(dtype))

    @staticmethod
    def ortvalue_from_shape_and_type(
        shape: Sequence[int],
        element_type: int | DTypeLike,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> "OrtValue":
        zeros = np.zeros(shape, element_type_of(element_type).dtype)
        return OrtValue.ortvalue_from_numpy(zeros, device_type)

    @staticmethod
    def from_dlpack(data: Any) -> "OrtValue":
        return OrtValue.ortvalue_from_numpy(np.from_dlpack(data))

    def numpy(self) -> NDArray[Any]:
        if not isinstance(self._value, np.ndarray):
            raise RuntimeError(f"this {self._declared_type} holds no single tensor")
        return self._value

    def update_inplace(self, data: "NDArray[Any] | OrtValue") -> None:
        own, new = self.numpy(), np.asarray(data)
        if (new.dtype, new.size) != (own.dtype, own.size):
            raise RuntimeError(f"{array_text(new)} cannot replace {array_text(own)}")
        own[...] = new.reshape(own.shape)

    def shape(self) -> list[int]:
        return list(self.numpy().shape)

    def data_type(self) -> str:
        return element_type_of(self._value.dtype).text if self.is_tensor() else self._declared_type

    def element_type(self) -> int:
        return element_type_of(self.numpy().dtype).number

    def data_ptr(self) -> int:
        return self.numpy().ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self.numpy().nbytes

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return self._value is not None

    def is_tensor(self) -> bool:
        return isinstance(self._value, np.ndarray)

    def is_tensor_sequence(self) -> bool:
        return self.has_value() and "seq(tensor(" in self._declared_type

    def is_sparse_tensor(self) -> bool:
        return False

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.numpy().__dlpack_device__()


def unwrapped(value: Any) -> Any:
    return value._value if isinstance(value, OrtValue) else value


def array_text(array: NDArray[Any]) -> str:
    return f"{array.dtype}{list(array.shape)}"
