"""Opens the model of an InferenceSession, as its options ask."""

import os
from dataclasses import replace
from pathlib import Path

import frieze
from frieze.onnxruntime import _errors
from frieze.onnxruntime._declarations import Declarations, Port, read_declarations
from frieze.onnxruntime._options import SessionOptions

_BASE_FOLDER = "session.model_external_initializers_file_folder_path"


def open_model(source: str | bytes, options: SessionOptions) -> tuple[frieze.Model, Declarations]:
    if isinstance(source, str) and not Path(source).exists():
        raise _errors.NoSuchFile(f"there is no file {source!r}")
    try:
        if isinstance(source, bytes):
            model = frieze.load(source, base_folder=options._entries.get(_BASE_FOLDER))
        else:
            model = frieze.load(source)
    except frieze.InvalidModelError as error:
        raise _errors.InvalidProtobuf(str(error)) from error
    declared = read_declarations(source)
    if declared is None:
        raise _errors.InvalidProtobuf("the model is not binary ONNX; run it with frieze.Session")
    return _with_overrides(model, declared, options)


def source_of(path_or_bytes: object) -> str | bytes:
    if isinstance(path_or_bytes, os.PathLike):
        return os.fsdecode(path_or_bytes)
    if isinstance(path_or_bytes, str | bytes):
        return path_or_bytes
    raise TypeError(f"a model is a path or bytes, and not {type(path_or_bytes).__name__}")


def _with_overrides(
    model: frieze.Model, declared: Declarations, options: SessionOptions
) -> tuple[frieze.Model, Declarations]:
    """Fixes the open sizes of the inputs that the options give numbers for."""

    def fixed(size: int | str | None, denotation: str) -> int | str | None:
        if isinstance(size, int):
            return size
        return options._sizes_by_name.get(
            size or "", options._sizes_by_denotation.get(denotation, size)
        )

    def overridden(port: Port) -> Port:
        return replace(port, shape=port.shape and list(map(fixed, port.shape, port.denotations)))

    inputs = list(map(overridden, declared.inputs))
    if inputs == declared.inputs:
        return model, declared
    needed = {info.name for info in model.inputs}
    shapes = {port.name: port.shape for port in inputs if port.name in needed and port.shape}
    return model.with_shapes(shapes), replace(declared, inputs=inputs)
