"""What the Data predictor and the Serve deployment have in common."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ray

from frieze import _native
from frieze._errors import InvalidInputError, InvalidModelError, UnsupportedError
from frieze._inputs import as_dtype
from frieze._model import Model, load
from frieze._report import ValueInfo
from frieze._session import Session
from frieze._shapes import Shapes

# Each worker reads a path for itself. A Model is sent to it whole.
Source = Model | str | os.PathLike[str]


def opened(source: Source) -> Model:
    return source if isinstance(source, Model) else load(source)


def portable(source: Source) -> Source:
    """A worker has another working directory."""
    return source if isinstance(source, Model) else str(Path(source).absolute())


def require_sound(model: Model, shapes: Shapes | None = None) -> None:
    """Raises what a session would, for the model or for inputs of these shapes."""
    report = (model.with_shapes(shapes) if shapes else model).check()
    for found in report.diagnostics:
        text = "\n".join((found.message, *found.notes))
        if found.code == "unsupported":
            raise UnsupportedError(text)
        if found.severity == "error":
            raise InvalidInputError(text) if shapes else InvalidModelError(text)


def converted(value: Any, info: ValueInfo) -> Any:
    """Tables and JSON have few dtypes, so they are given the model's."""
    if getattr(value, "dtype", None) == info.dtype:
        return value
    try:
        return as_dtype(value, info.dtype)
    except (OverflowError, TypeError, ValueError) as error:
        raise InvalidInputError(f'input "{info.name}" cannot be read: {error}') from error


def _cpu_share() -> int | None:
    """Ray does not hold a worker to the processors that it was given."""
    if not ray.is_initialized():
        return None
    context = ray.get_runtime_context()
    if context.get_actor_id() is None and context.get_task_id() is None:
        return None
    return max(1, int(context.get_assigned_resources().get("CPU", 0)))


class Worker:
    """A session with as many threads as its actor has processors."""

    def __init__(self, source: Source, options: Mapping[str, Any]) -> None:
        self.model = opened(source)
        self.session = Session(self.model, **{"threads": _cpu_share(), **options})
        self._proof = _native.RowProof(self.model._handle)

    def may_join(self, part: Sequence[Sequence[int]], rows: int) -> bool:
        """Whether inputs of these shapes give the same within a batch of so many rows."""
        for info, shape in zip(self.model.inputs, part, strict=True):
            if not shape or info.shape is None or len(info.shape) != len(shape):
                return False
        whole = [(rows, *shape[1:]) for shape in part]
        return self._proof.covers(part) and self._proof.covers(whole)
