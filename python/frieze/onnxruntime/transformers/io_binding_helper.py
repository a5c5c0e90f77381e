"""Where ONNX Runtime defines TypeHelper."""

from frieze.onnxruntime._type_helper import TypeHelper

__all__ = ["TypeHelper"]
