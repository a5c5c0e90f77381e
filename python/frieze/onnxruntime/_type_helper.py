"""TypeHelper, with which Optimum turns a NodeArg's type into NumPy's or PyTorch's."""

import importlib
from typing import Any

from frieze.onnxruntime._types import BY_TEXT, ElementType


def _element(ort_type: str) -> ElementType:
    if ort_type not in BY_TEXT:
        raise ValueError(f"{ort_type} is not the type of a tensor that Frieze supports")
    return BY_TEXT[ort_type]


class TypeHelper:
    @staticmethod
    def ort_type_to_numpy_type(ort_type: str) -> type:
        scalar: type = _element(ort_type).dtype.type
        return scalar

    @staticmethod
    def ort_type_to_onnx_type(ort_type: str) -> int:
        return _element(ort_type).number

    @staticmethod
    def ort_type_to_torch_type(ort_type: str) -> Any:
        dtype = getattr(importlib.import_module("torch"), _element(ort_type).numpy_name, None)
        if dtype is None:
            raise ValueError(f"PyTorch has no dtype for {ort_type}")
        return dtype
