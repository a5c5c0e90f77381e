"""Models, and the loading of them."""

import copy
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from frieze import _native
from frieze._errors import InvalidInputError, UnsupportedError
from frieze._inputs import Feeder
from frieze._report import Report, Size, ValueInfo
from frieze._shapes import symbolic, whole

# A method of the extension's Model, and its arguments. Pickles hold these.
_Step = tuple[str, tuple[Any, ...]]

# Raise it when what a pickle holds changes, and go on reading the older ones.
PICKLE_VERSION = 1


def check_pickle_version(version: int) -> None:
    if version > PICKLE_VERSION:
        raise UnsupportedError(f"this pickle is from a later Frieze than {_native.version}")


def names_of(what: str, names: Iterable[str] | None) -> list[str]:
    if isinstance(names, str):
        raise InvalidInputError(f"{what} is a list of names: write [{names!r}]")
    listed = [] if names is None else list(names)
    for name in listed:
        if not isinstance(name, str | bytes):
            raise InvalidInputError(f"{what} is a list of names, and cannot hold {name!r}")
    return listed


class Model:
    """An immutable value that `load` makes. Large weights stay in the file until a Session is made.

    A pickle of it holds its files, external weights too, so it can be sent to another machine.
    """

    _handle: _native.Model
    _steps: tuple[_Step, ...]

    def __init__(self) -> None:
        raise TypeError("a Model is made by frieze.load()")

    @classmethod
    def _of(cls, handle: _native.Model, steps: tuple[_Step, ...] = ()) -> Self:
        model = cls.__new__(cls)
        model._handle, model._steps = handle, steps
        return model

    def _then(self, method: str, *arguments: Any) -> Self:
        handle = getattr(self._handle, method)(*arguments)
        return self._of(handle, (*self._steps, (method, arguments)))

    @cached_property
    def inputs(self) -> tuple[ValueInfo, ...]:
        return tuple(ValueInfo(*fields) for fields in self._handle.inputs())

    @cached_property
    def outputs(self) -> tuple[ValueInfo, ...]:
        """With the shapes that the checker finds."""
        return tuple(ValueInfo(*fields) for fields in self._handle.outputs())

    @property
    def metadata(self) -> dict[str, str]:
        """What the file says of itself, such as its producer."""
        return self._handle.metadata()

    def select(
        self,
        *,
        signature: str | None = None,
        inputs: Iterable[str] | None = None,
        outputs: Iterable[str] | None = None,
    ) -> Self:
        """A part of the model. What is left out stays as it was.

        `signature` is a SavedModel's. An input that is not one of the file's cuts the graph there.
        The outputs may be any tensors, and only what they need is loaded, checked and run.
        """
        return self._then(
            "select", signature or "", names_of("inputs", inputs), names_of("outputs", outputs)
        )

    def with_shapes(self, shapes: Mapping[str, Sequence[Size]]) -> Self:
        """Fixes or names the sizes that the file leaves open: {"image": (1, 3, "H", None)}."""
        sizes = {name: [symbolic(name, size) for size in shape] for name, shape in shapes.items()}
        return self._then("with_shapes", sizes)

    def with_sizes(self, sizes: Mapping[str, int]) -> Self:
        """Fixes sizes by name: {"H": 224}."""
        numbers = {name: whole(f'size "{name}"', size) for name, size in sizes.items()}
        return self._then("with_sizes", numbers)

    def gradient(
        self, of: str, wrt: Iterable[str], *, order: int = 1, seed: str | None = None
    ) -> Self:
        """A model whose outputs, "grad/NAME", are the gradients of the sum of the tensor `of`.

        Each of `wrt` is an input, a weight, or a tensor in between. An `order` of 2 adds
        "grad2/NAME", the gradient of the sum of "grad/NAME". `seed` names a new input, in the shape
        of `of`, that weighs each element of the sum.
        """
        order = whole("order", order, bits=31)
        model = self._then("gradient", of, names_of("wrt", wrt), order, seed or "")
        warn_of_zero_gradients(model)
        return model

    def unfreeze(self, names: Iterable[str]) -> Self:
        """Turns weights into inputs. A run that does not feed one gets its stored value."""
        return self._then("unfreeze", names_of("names", names))

    def freeze(self, values: Mapping[str, Any]) -> Self:
        """Turns inputs into weights with these values, which are copied."""
        feeder = Feeder(self.inputs, self._handle.canonical_name)
        arrays = {name: copy.deepcopy(feeder.prepare(name, x)) for name, x in values.items()}
        return self._then("freeze", arrays)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an ONNX file: of a built graph, or of an ONNX model with its present weights."""
        self._handle.save(_path(path))

    def check(self) -> Report:
        """Finds dtypes, shapes and the contract, and runs nothing. A conflict is not raised."""
        return Report._of(self._handle)

    def __repr__(self) -> str:
        inputs, outputs = ([info.name for info in side] for side in (self.inputs, self.outputs))
        return f"<frieze.Model from {inputs} to {outputs}>"

    def __getstate__(self) -> tuple[Any, ...]:
        return PICKLE_VERSION, self._handle.source_files(), self._steps

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_pickle_version(state[0])
        _, files, self._steps = state
        self._handle = _native.Model.from_source_files(files)
        for method, arguments in self._steps:
            self._handle = getattr(self._handle, method)(*arguments)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def warn_of_zero_gradients(model: Model) -> None:
    for diagnostic in model.check().diagnostics:
        if diagnostic.code == "zero-gradient":
            warnings.warn(diagnostic.message, stacklevel=3)


def _path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise InvalidInputError(f"a path cannot hold a NUL, as {path!r} does")
    return encoded


def load(
    source: str | os.PathLike[str] | bytes | bytearray | memoryview,
    *,
    base_folder: str | os.PathLike[str] | None = None,
) -> Model:
    """Reads an ONNX file, a GraphDef or a SavedModel, telling which by the content.

    `source` is a path, or the bytes of such a file. For bytes, external data is looked for in
    `base_folder`; without one, no file is read. An op that Frieze lacks is no error until a Session
    needs it.
    """
    if isinstance(source, bytes | bytearray | memoryview):
        folder = b"" if base_folder is None else _path(base_folder) or b"."
        return Model._of(_native.Model.from_bytes(bytes(source), folder))
    if base_folder is not None:
        raise InvalidInputError("base_folder is for bytes; a file's external data lies beside it")
    return Model._of(_native.Model.load(_path(source)))
