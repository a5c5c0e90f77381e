"""Another name for `onnxruntime_pybind11_state`."""

from frieze.onnxruntime.capi.onnxruntime_pybind11_state import *  # noqa: F403
