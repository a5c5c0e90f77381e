"""The `onnx.backend` interface, through which ONNX's own tests drive an engine. Needs `onnx`.

Keyword options are those of `frieze.Session`, and errors are subclasses of `frieze.Error`.
"""

from frieze import _public
from frieze._backend import (
    PreparedModel,
    is_compatible,
    prepare,
    run_model,
    run_node,
    supports_device,
)

__all__ = ["PreparedModel", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]

_public.adopt(__name__)
