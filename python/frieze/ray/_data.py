"""Scoring a Ray Dataset."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import ray.data
from numpy.typing import NDArray

from frieze._errors import InvalidInputError
from frieze._model import Model
from frieze._report import ValueInfo
from frieze.ray._worker import Source, Worker, converted, opened, portable, require_sound

Batch = Mapping[str, NDArray[Any]]
Shape = tuple[int, ...]


def _columns_of(
    model: Model, columns: Mapping[str, str] | None, present: Iterable[str]
) -> list[str]:
    """The column for each input. Those for the outputs must be new."""
    names, present = [info.name for info in model.inputs], list(present)
    outputs = [info.name for info in model.outputs]
    for name in columns or {}:
        if name not in names + outputs:
            raise InvalidInputError(f'the model has no "{name}", only {names} and {outputs}')
    for name in outputs:
        if (column := (columns or {}).get(name, name)) in present:
            raise InvalidInputError(
                f'output "{name}" would replace the column "{column}"; '
                f'name another with columns={{"{name}": ...}}'
            )
    found = [(columns or {}).get(name, name) for name in names]
    for name, column in zip(names, found, strict=True):
        if column not in present:
            raise InvalidInputError(
                f'there is no column "{column}" for input "{name}", only {present}; '
                f'name one with columns={{"{name}": ...}}'
            )
    return found


def _dense(cell: Any, column: str) -> NDArray[Any]:
    """Arrow's nested lists come as arrays of arrays."""
    if cell is None:
        raise InvalidInputError(f'column "{column}" has a null')
    if isinstance(cell, str | bytes):
        return np.array(cell, dtype=object)
    array = np.asarray(cell)
    if array.dtype != object or array.ndim != 1 or array.size == 0:
        return array
    items = [_dense(item, column) for item in array]
    if any(item.shape != items[0].shape for item in items):
        raise InvalidInputError(f'column "{column}" has a row whose lists differ in length')
    return np.stack(items)


def _groups(batch: Batch, columns: list[str]) -> list[tuple[list[int], list[NDArray[Any]]]]:
    """The rows that have the same shapes: their places, and their cells stacked."""
    arrays = [batch[column] for column in columns]
    if all(array.dtype != object for array in arrays):
        return [(list(range(len(arrays[0]))), arrays)]
    cells = [[_dense(cell, column) for cell in batch[column]] for column in columns]
    places = defaultdict(list)
    for place, row in enumerate(zip(*cells, strict=True)):
        places[tuple((cell.shape, cell.dtype) for cell in row)].append(place)
    return [(some, [np.stack([of[i] for i in some]) for of in cells]) for some in places.values()]


def _shape_alone(cell: Shape, info: ValueInfo) -> Shape:
    """The shape in which one row's cell is fed."""
    if info.shape is None or len(info.shape) == len(cell) + 1:
        return (1, *cell)
    fixed = [size for size in info.shape[1:] if isinstance(size, int)]
    is_flattened = len(fixed) == len(info.shape) - 1 and math.prod(fixed) == math.prod(cell)
    if len(cell) <= 1 and is_flattened and len(info.shape) > len(cell):
        return (1, *fixed)
    return cell if len(info.shape) == len(cell) else (1, *cell)


def _column(cells: list[Any]) -> NDArray[Any]:
    if all(isinstance(cell, np.ndarray) and cell.shape == cells[0].shape for cell in cells):
        return np.stack(cells)
    return np.fromiter(cells, dtype=object, count=len(cells))


class Predictor:
    """For `Dataset.map_batches`: adds a column for each output. `predict` sets it up for you.

    columns: The column for an input or an output, where it is not the one of its own name.
    options: Those of frieze.Session. `threads` is by default the actor's share of processors.

    A row's results do not depend on the rows beside it. Rows of equal shapes share a run only if
    Frieze has proved that they cannot affect one another.
    """

    def __init__(
        self, model: Source, *, columns: Mapping[str, str] | None = None, **options: Any
    ) -> None:
        self._worker = Worker(model, options)
        self._columns = dict(columns or {})
        self._inputs, self._outputs = self._worker.model.inputs, self._worker.model.outputs
        firsts = {1, *(info.shape[0] for info in self._inputs if info.shape)} - {None}
        self._by_row = {i.name for i in self._outputs if i.shape and i.shape[0] in firsts}

    def __call__(self, batch: Batch) -> dict[str, NDArray[Any]]:
        columns = _columns_of(self._worker.model, self._columns, batch)
        count = len(batch[columns[0]])
        if count == 0:
            return {}
        cells: dict[str, list[Any]] = {info.name: [None] * count for info in self._outputs}
        for places, arrays in _groups(batch, columns):
            for name, rows in self._score(arrays).items():
                for place, row in zip(places, rows, strict=True):
                    cells[name][place] = row
        added = {self._columns.get(name, name): _column(rows) for name, rows in cells.items()}
        return {**batch, **added}

    def _score(self, arrays: list[NDArray[Any]]) -> dict[str, list[Any]]:
        """Each output's cell for each of these rows."""
        session, count = self._worker.session, len(arrays[0])
        pairs = list(zip(self._inputs, arrays, strict=True))
        shapes = [_shape_alone(array.shape[1:], info) for info, array in pairs]
        rows = {
            info.name: converted(array, info).reshape(count, *shape)
            for (info, array), shape in zip(pairs, shapes, strict=True)
        }
        if all(shape[:1] == (1,) for shape in shapes) and self._worker.may_join(shapes, count):
            outputs = session.run({name: array[:, 0] for name, array in rows.items()})
            runs = [{name: y[i : i + 1] for name, y in outputs.items()} for i in range(count)]
        else:
            runs = [session.run({k: x[i, ...] for k, x in rows.items()}) for i in range(count)]
        return {name: [self._cell(name, run[name]) for run in runs] for name in runs[0]}

    def _cell(self, name: str, output: Any) -> Any:
        has_one_row = name in self._by_row and isinstance(output, np.ndarray) and len(output) == 1
        return output[0, ...] if has_one_row else output


def _survey(batch: Batch, columns: list[str], inputs: tuple[ValueInfo, ...]) -> Batch:
    """As JSON, each different set of shapes that the rows have; or a complaint."""
    found: list[Any] = []
    try:
        for _, arrays in _groups(batch, columns):
            cells = [converted(array, info) for info, array in zip(inputs, arrays, strict=True)]
            found.append([cell.shape[1:] for cell in cells])
    except InvalidInputError as error:
        found.append(str(error))
    return {"found": np.array([json.dumps(each) for each in found], dtype=object)}


def check(
    dataset: ray.data.Dataset,
    model: Source,
    *,
    columns: Mapping[str, str] | None = None,
    rows: int | None = None,
) -> None:
    """Raises unless the model is sound and its contract takes the shapes of every row.

    That reads the input columns once, and runs nothing. With `rows`, it reads only so many.
    """
    model = opened(model)
    require_sound(model)
    present = dataset.columns()
    if rows == 0 or not present:
        return
    wanted = _columns_of(model, columns, present)
    cells = dataset.select_columns(sorted(set(wanted)))
    survey = (cells if rows is None else cells.limit(rows)).map_batches(
        _survey, fn_args=(wanted, model.inputs), batch_format="numpy"
    )
    for text in sorted({row["found"] for row in survey.iter_rows()}):
        found = json.loads(text)
        if isinstance(found, str):
            raise InvalidInputError(found)
        pairs = zip(model.inputs, found, strict=True)
        try:
            require_sound(model, {i.name: _shape_alone(tuple(cell), i) for i, cell in pairs})
        except InvalidInputError as error:
            shapes = dict(zip(wanted, found, strict=True))
            raise InvalidInputError(f"a row has the shapes {shapes}:\n{error}") from None


def predict(
    dataset: ray.data.Dataset,
    model: Source,
    *,
    columns: Mapping[str, str] | None = None,
    check_rows: int | None = None,
    session: Mapping[str, Any] | None = None,
    **map_options: Any,
) -> ray.data.Dataset:
    """Checks the dataset now, and returns it with a column for each of the model's outputs.

    check_rows: As `check` has `rows`.
    session: Options for frieze.Session.
    map_options: For `map_batches`, such as `compute`. By default each actor has one processor, and
        takes 64 rows at a time.
    """
    check(dataset, model, columns=columns, rows=check_rows)
    return dataset.map_batches(
        Predictor,
        fn_constructor_args=(portable(model),),
        fn_constructor_kwargs={"columns": columns, **(session or {})},
        batch_format="numpy",
        **{"batch_size": 64, "num_cpus": 1, **map_options},
    )
