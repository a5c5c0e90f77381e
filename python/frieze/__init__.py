"""An inference engine for frozen TensorFlow and ONNX models.

>>> session = frieze.Session(frieze.load("encoder.onnx"))
>>> outputs = session.run({"input_ids": ids})
"""

from frieze import _native, _public
from frieze import graph as graph
from frieze._errors import (
    DeadlineError,
    Error,
    InternalError,
    InvalidInputError,
    InvalidModelError,
    OutOfMemoryError,
    UnsupportedError,
)
from frieze._model import Model, load
from frieze._native import Cancel
from frieze._report import (
    Constraint,
    DataDependentSize,
    Diagnostic,
    Report,
    ValueConstraint,
    ValueInfo,
)
from frieze._session import MemoryEstimate, Session

__all__ = [
    "Cancel",
    "Constraint",
    "DataDependentSize",
    "DeadlineError",
    "Diagnostic",
    "Error",
    "InternalError",
    "InvalidInputError",
    "InvalidModelError",
    "MemoryEstimate",
    "Model",
    "OutOfMemoryError",
    "Report",
    "Session",
    "UnsupportedError",
    "ValueConstraint",
    "ValueInfo",
    "load",
]
__version__: str = _native.version

_public.adopt(__name__)
