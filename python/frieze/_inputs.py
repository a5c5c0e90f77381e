"""Brings whatever a caller feeds into the few forms that the extension reads."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frieze import _native
from frieze._dtypes import DLPACK_NAMES, numpy_dtype
from frieze._errors import InvalidInputError
from frieze._report import ValueInfo

# A dense array, or a kind and its items.
Prepared = NDArray[Any] | tuple[str, list["Prepared"]]

# For Python's own numbers where the model declares no dtype, by NumPy's letter for their kind.
_DEFAULT_DTYPES = {"f": "float32", "c": "complex64", "U": "string", "S": "string"}


class Feeder:
    """Knows what each of a session's inputs is to be."""

    def __init__(self, inputs: tuple[ValueInfo, ...], canonical: Callable[[str], str]) -> None:
        self._inputs = {info.name: info for info in inputs}
        self._canonical = canonical
        self._optionals = [info.name for info in inputs if info.kind == "optional"]
        self.needs_completing = any(
            info.kind == "optional" or info.dtype == "bool" for info in inputs
        )

    def completed(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """Boxes optionals and mends bools, since the extension takes a bare array as it is."""
        if not isinstance(inputs, Mapping):
            raise InvalidInputError(
                f"inputs are given as a dict with the keys {list(self._inputs)}, "
                f"and not as a {type(inputs).__name__}"
            )
        mended = {name: _zeros_and_ones(value) for name, value in inputs.items()}
        return mended | {name: (inputs.get(name),) for name in self._optionals}

    def prepare(self, name: str, value: Any) -> Prepared:
        info = self._inputs.get(name) or self._inputs.get(self._canonical(name))
        if info is None and value is None:
            return "optional", []  # No output needs it, or else the session will refuse its name.
        try:
            return _value(value, info.kind, info.dtype) if info else _item(value, None)
        except (BufferError, OverflowError, RuntimeError, TypeError, ValueError) as error:
            raise InvalidInputError(f'input "{name}" cannot be read: {error}') from error


def _value(value: Any, kind: str, dtype: str | None) -> Prepared:
    if kind == "optional":
        (item,) = value
        if item is None:
            return kind, []
        is_sequence = isinstance(item, list | tuple) and all(map(_is_array, item))
        return kind, [_value(item, "sequence" if is_sequence else "tensor", dtype)]
    if kind == "sequence" and isinstance(value, list | tuple):
        return kind, [_item(item, dtype) for item in value]
    return _item(value, dtype)


def _item(value: Any, dtype: str | None) -> Prepared:
    if isinstance(value, Mapping):
        keys = as_tensor(list(value), None if value else "int64")
        return "map", [keys, as_tensor(list(value.values()), dtype)]
    return as_tensor(value, dtype)


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "__dlpack__")


def _zeros_and_ones(value: Any) -> Any:
    """NumPy takes any byte but 0 for True, and Pillow's masks hold 255. Kernels need 1."""
    if isinstance(value, np.ndarray) and value.dtype == bool:
        raw = np.asarray(value).view(np.uint8)
        if raw.max(initial=0) > 1:
            return raw.astype(bool)
    return value


def as_tensor(value: Any, dtype: str | None) -> NDArray[Any]:
    """What has a dtype of its own keeps it. Python's own values take the model's."""
    if isinstance(value, np.ndarray):
        array = value
    elif isinstance(value, np.generic):
        array = np.asarray(value)
    elif isinstance(value, list | tuple | int | float | complex | str | bytes):
        array = as_dtype(value, dtype)
    elif hasattr(value, "__dlpack__"):
        array = _from_dlpack(value)
    else:
        array = np.asarray(value)
        if array.dtype == object and array.ndim == 0:
            raise TypeError(f"a {type(value).__name__} is not a tensor")
    array = _zeros_and_ones(array)
    is_text = array.dtype.kind in "OSTU"
    return np.require(array, object if is_text else array.dtype.newbyteorder("="), ["C", "A"])


def as_dtype(value: Any, dtype: str | None) -> NDArray[Any]:
    """Floats may be rounded. Whatever else the dtype cannot hold raises ValueError."""
    if dtype == "string":
        return np.array(value, dtype=object)  # NumPy's own strings would lose trailing NULs.
    found = np.asarray(value)
    if dtype is None:
        default = _DEFAULT_DTYPES.get(found.dtype.kind)
        return as_dtype(value, default) if default else found
    wanted = numpy_dtype(dtype)
    if found.dtype.kind in "OSTUMm" or (found.dtype.kind == "c" and wanted.kind != "c"):
        raise ValueError(f"{dtype} cannot hold its elements")
    if wanted.kind in "iu" and found.dtype.kind == "f":
        return _integers(value, wanted)
    with np.errstate(all="ignore"):
        array = found.astype(wanted)
    if "float" not in dtype and wanted.kind != "c" and not np.array_equal(array, found):
        raise ValueError(f"{dtype} cannot hold {found[array != found].flat[0]}")
    return array


def _integers(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Reads them one by one, since NumPy rounds a list such as [2**63 + 1, 1] to floats."""
    numbers, limits = np.array(value, dtype=object), np.iinfo(dtype)
    for number in numbers.flat:
        if not (float(number).is_integer() and limits.min <= int(number) <= limits.max):
            raise ValueError(f"{dtype} cannot hold {number}")
    return numbers.astype(dtype)


def _from_dlpack(exporter: Any) -> NDArray[Any]:
    try:
        return np.from_dlpack(exporter)
    except (BufferError, RuntimeError) as refusal:
        try:
            code, bits = _native.dlpack_bits(exporter)
            return bits.view(numpy_dtype(DLPACK_NAMES[code]))
        except (BufferError, KeyError):
            raise refusal from None
