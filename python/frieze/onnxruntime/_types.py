"""Element types, as ONNX numbers and spells them and as NumPy names them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from frieze._dtypes import numpy_dtype


class ElementType(NamedTuple):
    number: int
    name: str
    numpy_name: str

    @property
    def text(self) -> str:
        return f"tensor({self.name})"

    @property
    def dtype(self) -> np.dtype[Any]:
        return numpy_dtype(self.numpy_name)


_TYPES = (
    ElementType(1, "float", "float32"),
    ElementType(2, "uint8", "uint8"),
    ElementType(3, "int8", "int8"),
    ElementType(4, "uint16", "uint16"),
    ElementType(5, "int16", "int16"),
    ElementType(6, "int32", "int32"),
    ElementType(7, "int64", "int64"),
    ElementType(8, "string", "object"),
    ElementType(9, "bool", "bool"),
    ElementType(10, "float16", "float16"),
    ElementType(11, "double", "float64"),
    ElementType(12, "uint32", "uint32"),
    ElementType(13, "uint64", "uint64"),
    ElementType(14, "complex64", "complex64"),
    ElementType(15, "complex128", "complex128"),
    ElementType(16, "bfloat16", "bfloat16"),
    ElementType(17, "float8e4m3fn", "float8_e4m3fn"),
    ElementType(18, "float8e4m3fnuz", "float8_e4m3fnuz"),
    ElementType(19, "float8e5m2", "float8_e5m2"),
    ElementType(20, "float8e5m2fnuz", "float8_e5m2fnuz"),
    ElementType(21, "uint4", "uint4"),
    ElementType(22, "int4", "int4"),
    ElementType(23, "float4e2m1", "float4_e2m1fn"),
    ElementType(24, "float8e8m0", "float8_e8m0fnu"),
    ElementType(25, "uint2", "uint2"),
    ElementType(26, "int2", "int2"),
    ElementType(27, "float6e2m3", "float6_e2m3fn"),
    ElementType(28, "float6e3m2", "float6_e3m2fn"),
)
BY_TEXT = {entry.text: entry for entry in _TYPES}
_BY_NUMBER_OR_NAME = {key: entry for entry in _TYPES for key in (entry.number, entry.numpy_name)}


def name_of_element(number: int) -> str:
    return _BY_NUMBER_OR_NAME[number].name if number in _BY_NUMBER_OR_NAME else "undefined"


def element_type_of(kind: int | DTypeLike) -> ElementType:
    """From ONNX's number for it, or from anything that NumPy takes for a dtype."""
    key = kind if isinstance(kind, int) else np.dtype(kind).name
    if key not in _BY_NUMBER_OR_NAME:
        raise RuntimeError(f"the element type {key} is not supported")
    return _BY_NUMBER_OR_NAME[key]
