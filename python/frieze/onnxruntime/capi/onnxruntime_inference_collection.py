"""Where ONNX Runtime defines its Python classes."""

from frieze.onnxruntime._binding import IOBinding
from frieze.onnxruntime._session import InferenceSession
from frieze.onnxruntime._value import OrtValue

__all__ = ["IOBinding", "InferenceSession", "OrtValue"]
