"""The part of ONNX Runtime's Python API that programs use, run by Frieze.

Import it in place of `onnxruntime`, call `install()` before a library imports that, or start the
program with `python -m frieze.onnxruntime app.py`.
"""

from frieze import _public
from frieze.onnxruntime import capi
from frieze.onnxruntime._binding import IOBinding
from frieze.onnxruntime._declarations import ModelMetadata
from frieze.onnxruntime._environment import (
    disable_telemetry_events,
    enable_telemetry_events,
    get_all_providers,
    get_available_providers,
    get_build_info,
    get_device,
    get_version_string,
    preload_dlls,
    set_default_logger_severity,
    set_default_logger_verbosity,
    set_global_thread_pool_sizes,
    set_seed,
)
from frieze.onnxruntime._install import install
from frieze.onnxruntime._node_arg import NodeArg
from frieze.onnxruntime._options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
)
from frieze.onnxruntime._session import InferenceSession
from frieze.onnxruntime._value import OrtValue

__version__ = get_version_string()

__all__ = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "capi",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_build_info",
    "get_device",
    "get_version_string",
    "install",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_global_thread_pool_sizes",
    "set_seed",
]

_public.adopt(__name__)
