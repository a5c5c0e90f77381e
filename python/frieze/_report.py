"""What the checker finds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

from frieze import _native
from frieze._errors import InvalidInputError
from frieze._shapes import Shapes, concrete

# A number, a Python expression over the input sizes, or None if nothing is known.
Size = int | str | None


@dataclass(frozen=True, slots=True)
class ValueInfo:
    """What is known of an input, an output or an inner tensor."""

    name: str
    kind: Literal["tensor", "sequence", "map", "optional"]
    dtype: str | None
    """NumPy's or ml_dtypes' name for it, or "string"."""
    shape: tuple[Size, ...] | None
    """None if the rank is unknown."""


@dataclass(frozen=True, slots=True)
class Constraint:
    """A Python condition on the input sizes, and the nodes behind it."""

    condition: str
    nodes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ValueConstraint:
    """The values that an input's elements may have, because they index a table."""

    input: str
    min: int
    max: int
    nodes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class DataDependentSize:
    """A size that only a run can find, such as a count of detections."""

    symbol: str
    node: str
    at_most: Size


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """A conflict or a warning."""

    severity: Literal["error", "warning"]
    code: str
    node: str
    message: str
    notes: tuple[str, ...]


_ITEMS: dict[str, Any] = {
    "inputs": ValueInfo,
    "outputs": ValueInfo,
    "tensors": ValueInfo,
    "contract": Constraint,
    "value_contract": ValueConstraint,
    "assumptions": Constraint,
    "data_dependent": DataDependentSize,
    "diagnostics": Diagnostic,
}


@dataclass(frozen=True, init=False, repr=False, match_args=False)
class Report:
    """What Model.check finds. It prints as `frieze check` does."""

    ok: bool
    """No conflict was found."""
    complete: bool
    """Inputs that meet the contract pass every check on sizes."""
    inputs: tuple[ValueInfo, ...]
    outputs: tuple[ValueInfo, ...]
    tensors: tuple[ValueInfo, ...]
    contract: tuple[Constraint, ...]
    """What the model requires of its input sizes."""
    value_contract: tuple[ValueConstraint, ...]
    assumptions: tuple[Constraint, ...]
    """What the shapes here take for granted. Inputs that break these still run."""
    data_dependent: tuple[DataDependentSize, ...]
    unchecked: tuple[str, ...]
    """The nodes that leave a check on sizes to run time."""
    diagnostics: tuple[Diagnostic, ...]
    if TYPE_CHECKING:  # It is no field, so that dataclasses.asdict gives plain data.
        _model: _native.Model

    def __init__(self) -> None:
        raise TypeError("a Report is made by Model.check()")

    @classmethod
    def _of(cls, model: _native.Model) -> Self:
        fields = model.check()
        for key, item in _ITEMS.items():
            fields[key] = tuple(item(*values) for values in fields[key])
        report = cls.__new__(cls)
        vars(report).update(fields, _model=model)
        return report

    def accepts(self, shapes: Shapes) -> bool:
        """Whether the checker finds no conflict when these inputs have these shapes."""
        sizes = {
            name: [(size, "") for size in shape] for name, shape in self._of_inputs(shapes).items()
        }
        try:
            return self._model.with_shapes(sizes).ok()
        except InvalidInputError:
            return False  # The file declares another rank or size.

    def nearest(
        self, shapes: Shapes, *, rounding: Literal["nearest", "up", "down"] = "nearest"
    ) -> dict[str, tuple[int, ...]] | None:
        """The closest shapes that the model accepts, or None if none are found.

        With "up" no size shrinks, which suits padding; with "down" none grows. A tie goes to the
        larger size. Where a condition binds several sizes, the earlier ones stay.
        """
        if rounding not in _native.Rounding.__members__:
            raise InvalidInputError(f'rounding is "nearest", "up" or "down", and not {rounding!r}')
        found = self._model.nearest(self._of_inputs(shapes), _native.Rounding[rounding])
        if found is None or not self.accepts(found):
            return None
        return {name: tuple(found[name]) for name in shapes}

    def _of_inputs(self, shapes: Shapes) -> dict[str, list[int]]:
        names = [info.name for info in self.inputs]
        for name in shapes:
            if self._model.canonical_name(name) not in names:
                raise InvalidInputError(f'the model has no input "{name}", only {names}')
        return concrete(shapes)

    def __repr__(self) -> str:
        return self._model.report_text().rstrip("\n")

    def _repr_html_(self) -> str:
        return self._model.report_html()

    def __reduce__(self) -> Any:
        raise TypeError("a Report cannot be pickled; pickle its Model, and check that again")
