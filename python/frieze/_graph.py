"""The builder and the ops of `frieze.graph`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from frieze import _native
from frieze._errors import InvalidInputError
from frieze._inputs import as_tensor
from frieze._model import Model, warn_of_zero_gradients
from frieze._report import Size
from frieze._shapes import symbolic, whole

# One axis, a list of them, a mask of bools with an entry for each, or None for all.
_Axes = int | Iterable[int] | None


class Builder:
    """A graph that grows as ops are applied to its tensors."""

    def __init__(self) -> None:
        self._handle = _native.Builder()
        self._variables: set[str] = set()

    def input(self, name: str, dtype: Any, shape: Sequence[Size]) -> "Expr":
        """Sizes of one name are one size, and None is a size left open: ["N", 3]."""
        sizes = [symbolic(name, size) for size in shape]
        return Expr._of(self, self._handle.input(name, _dtype_name(dtype), sizes))

    def constant(self, value: Any, dtype: Any = None) -> "Expr":
        """A copy of an array. Python's own floats are float32 unless `dtype` says otherwise."""
        return Expr._of(self, self._handle.constant(_array(value, dtype)))

    def variable(self, name: str, value: Any, dtype: Any = None) -> "Expr":
        """An input that has this value in a run that does not feed it."""
        variable = Expr._of(self, self._handle.variable(name, _array(value, dtype)))
        self._variables.add(name)
        return variable

    def build(self, outputs: Mapping[str, "Expr"]) -> Model:
        """A model of what these outputs need. The graph can go on growing."""
        handle = self._handle.build([(name, _tensor(x)._handle) for name, x in outputs.items()])
        variables = [fields[0] for fields in handle.inputs() if fields[0] in self._variables]
        model = Model._of(handle, (("unfreeze", (variables,)),))
        warn_of_zero_gradients(model)
        return model


class Expr:
    """A tensor of a graph. A number or a list beside it takes its dtype; an array keeps its own."""

    __array_ufunc__ = None  # So that NumPy leaves `array + x` to this class.
    __hash__ = object.__hash__

    _builder: Builder
    _handle: _native.Expr

    def __init__(self) -> None:
        raise TypeError("an Expr is made by a Builder, or by an op")

    @classmethod
    def _of(cls, builder: Builder, handle: _native.Expr) -> "Expr":
        expr = cls.__new__(cls)
        expr._builder, expr._handle = builder, handle
        return expr

    @property
    def dtype(self) -> str:
        return self._handle.dtype()

    @property
    def shape(self) -> tuple[Size, ...]:
        return tuple(self._handle.shape())

    def astype(self, dtype: Any) -> "Expr":
        return self._next(self._handle.cast(_dtype_name(dtype)))

    def reshape(self, shape: Iterable[int]) -> "Expr":
        """One size may be -1."""
        return self._next(self._handle.reshape([whole("a size", n, least=-1) for n in shape]))

    def transpose(self, order: Iterable[int] = ()) -> "Expr":
        """With no order, the axes are reversed."""
        return self._next(self._handle.transpose([_axis(axis) for axis in order]))

    def max(self, axes: _Axes = None, *, keep_dims: bool = False) -> "Expr":
        """`axes` is a list or a mask, as in each reduction. The empty list reduces nothing."""
        return self._reduce("max", axes, keep_dims)

    def min(self, axes: _Axes = None, *, keep_dims: bool = False) -> "Expr":
        return self._reduce("min", axes, keep_dims)

    def sum(self, axes: _Axes = None, *, keep_dims: bool = False) -> "Expr":
        return self._reduce("sum", axes, keep_dims)

    def prod(self, axes: _Axes = None, *, keep_dims: bool = False) -> "Expr":
        return self._reduce("prod", axes, keep_dims)

    def mean(self, axes: _Axes = None, *, keep_dims: bool = False) -> "Expr":
        """That of integers is float64, as is their quotient."""
        return self._real()._reduce("mean", axes, keep_dims)

    def argmax(self, axis: int, *, keep_dims: bool = False) -> "Expr":
        return self._next(self._handle.argmax(_axis(axis), bool(keep_dims)))

    def argmin(self, axis: int, *, keep_dims: bool = False) -> "Expr":
        return self._next(self._handle.argmin(_axis(axis), bool(keep_dims)))

    def argsort(self, axis: int = -1, *, descending: bool = False) -> "Expr":
        """Of equal elements, the first comes first."""
        return self._next(self._handle.argsort(_axis(axis), bool(descending)))

    def __neg__(self) -> "Expr":
        return _unary("neg", self)

    def __add__(self, other: Any) -> "Expr":
        return _binary(self, "+", other)

    def __radd__(self, other: Any) -> "Expr":
        return _binary(other, "+", self)

    def __sub__(self, other: Any) -> "Expr":
        return _binary(self, "-", other)

    def __rsub__(self, other: Any) -> "Expr":
        return _binary(other, "-", self)

    def __mul__(self, other: Any) -> "Expr":
        return _binary(self, "*", other)

    def __rmul__(self, other: Any) -> "Expr":
        return _binary(other, "*", self)

    def __truediv__(self, other: Any) -> "Expr":
        return _binary(self._real(), "/", self._real()._beside(other)._real())

    def __rtruediv__(self, other: Any) -> "Expr":
        return self._real()._beside(other) / self

    def __pow__(self, other: Any) -> "Expr":
        return _binary(self, "**", other)

    def __rpow__(self, other: Any) -> "Expr":
        return _binary(other, "**", self)

    def __matmul__(self, other: Any) -> "Expr":
        return self._next(self._handle.matmul(self._beside(other)._handle))

    def __rmatmul__(self, other: Any) -> "Expr":
        return self._beside(other) @ self

    def __eq__(self, other: object) -> "Expr":  # type: ignore[override]
        return _binary(self, "==", other)

    def __ne__(self, other: object) -> "Expr":  # type: ignore[override]
        return _binary(self, "!=", other)

    def __lt__(self, other: Any) -> "Expr":
        return _binary(self, "<", other)

    def __le__(self, other: Any) -> "Expr":
        return _binary(self, "<=", other)

    def __gt__(self, other: Any) -> "Expr":
        return _binary(self, ">", other)

    def __ge__(self, other: Any) -> "Expr":
        return _binary(self, ">=", other)

    def __bool__(self) -> NoReturn:
        raise TypeError("an Expr has no value until its model runs; choose with graph.where")

    def __repr__(self) -> str:
        sizes = ", ".join("?" if size is None else str(size) for size in self.shape)
        return f"<frieze.graph.Expr {self.dtype}[{sizes}]>"

    def _next(self, handle: _native.Expr) -> "Expr":
        return Expr._of(self._builder, handle)

    def _beside(self, other: Any) -> "Expr":
        if isinstance(other, Expr):
            return other
        if isinstance(other, np.generic):
            other = other.item()
        is_literal = isinstance(other, int | float | list | tuple)
        return self._builder.constant(other, self.dtype if is_literal else None)

    def _real(self) -> "Expr":
        return self.astype("float64") if "int" in self.dtype else self

    def _reduce(self, op: str, axes: _Axes, keep_dims: bool) -> "Expr":
        every = range(len(self.shape))
        listed = list(every if axes is None else axes if isinstance(axes, Iterable) else [axes])
        if listed and all(isinstance(entry, bool | np.bool_) for entry in listed):
            if len(listed) != len(every):
                raise InvalidInputError(f"{op} needs a mask of {len(every)}, not {len(listed)}")
            listed = [axis for axis in every if listed[axis]]
        return self._next(self._handle.reduce(op, [_axis(n) for n in listed], bool(keep_dims)))


def sin(x: Expr) -> Expr:
    return _unary("sin", x)


def cos(x: Expr) -> Expr:
    return _unary("cos", x)


def tanh(x: Expr) -> Expr:
    return _unary("tanh", x)


def exp(x: Expr) -> Expr:
    return _unary("exp", x)


def log(x: Expr) -> Expr:
    return _unary("log", x)


def sqrt(x: Expr) -> Expr:
    return _unary("sqrt", x)


def maximum(a: Any, b: Any) -> Expr:
    return _binary(a, "maximum", b)


def minimum(a: Any, b: Any) -> Expr:
    return _binary(a, "minimum", b)


def where(condition: Expr, if_true: Any, if_false: Any) -> Expr:
    """Between two numbers it gives float32, or int64 if both are integers."""
    if not isinstance(if_true, Expr) and not isinstance(if_false, Expr):
        is_real = isinstance(if_true, int) and isinstance(if_false, float)
        if_true = _tensor(condition)._builder.constant(float(if_true) if is_real else if_true)
    a, b = _operands(if_true, if_false)
    return a._next(_tensor(condition)._handle.where(a._handle, b._handle))


def all_equal(a: Any, b: Any) -> Expr:
    """A scalar: whether the two have one shape and equal elements."""
    left, right = _operands(a, b)
    return left._next(left._handle.all_equal(right._handle))


def gradient(of: Expr, wrt: Expr) -> Expr:
    """Of the sum of `of`, in the shape of `wrt`, which is any float tensor but a constant."""
    return _tensor(of)._next(of._handle.gradient(_tensor(wrt)._handle))


def _tensor(x: Any) -> Expr:
    if not isinstance(x, Expr):
        raise InvalidInputError(f"a tensor of a graph is needed, and not a {type(x).__name__}")
    return x


def _operands(a: Any, b: Any) -> tuple[Expr, Expr]:
    known = a if isinstance(a, Expr) else _tensor(b)
    return known._beside(a), known._beside(b)


def _unary(op: str, x: Expr) -> Expr:
    return _tensor(x)._next(x._handle.unary(op))


def _binary(a: Any, op: str, b: Any) -> Expr:
    left, right = _operands(a, b)
    return left._next(left._handle.binary(op, right._handle))


def _axis(axis: Any) -> int:
    return whole("an axis", axis, least=-(1 << 31), bits=31)


def _dtype_name(dtype: Any) -> str:
    return dtype if isinstance(dtype, str) else str(np.dtype(dtype).name)


def _array(value: Any, dtype: Any) -> Any:
    try:
        if dtype is None:
            return as_tensor(value, None)
        return as_tensor(np.asarray(value).tolist(), _dtype_name(dtype)).reshape(np.shape(value))
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise InvalidInputError(f"the value cannot be read: {error}") from error
