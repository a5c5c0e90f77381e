"""A case is a folder with one model, and recorded runs of it.

model.onnx, model.pb, model.pbtxt or model/
    The model.
RUN.in.npz, RUN.out.npz
    A run's inputs and the right outputs, keyed by tensor name. There may be several runs.
case.json, if there is one
    tolerance: a float passes within this share of its own size plus that of the tensor's largest.
    relative_l2: instead, the greatest relative L2 error, for a quantised model.
    may_differ: the share of elements that may miss, for near ties in an arg-max.
    refusals: for each run that must be refused, regular expressions that the message must match.
    outputs: the tensors to ask for in such a run.
    grad: the flags of `frieze grad`, if the outputs are gradients.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
MODEL_NAMES = ("model.onnx", "model.pb", "model.pbtxt", "model")


def read_tensors(path: Path) -> dict[str, Array]:
    with np.load(path) as archive:
        return dict(archive)


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path

    @property
    def model(self) -> Path:
        return next(self.folder / name for name in MODEL_NAMES if (self.folder / name).exists())

    @property
    def runs(self) -> list[str]:
        return sorted(path.name.removesuffix(".in.npz") for path in self.folder.glob("*.in.npz"))

    @cached_property
    def settings(self) -> dict[str, Any]:
        path = self.folder / "case.json"
        return dict(json.loads(path.read_text())) if path.exists() else {}

    def inputs_file(self, run: str) -> Path:
        return self.folder / f"{run}.in.npz"

    def expected(self, run: str) -> dict[str, Array]:
        return read_tensors(self.folder / f"{run}.out.npz")

    def difference(self, run: str, got: dict[str, Array]) -> str | None:
        """Says how `got` differs from the recorded outputs, or None where it agrees."""
        for name, want in self.expected(run).items():
            if problem := self._compare(got[name], want) if name in got else "missing":
                return f"{name}: {problem}"
        return None

    def _compare(self, got: Array, want: Array) -> str | None:
        if got.shape != want.shape:
            return f"shape {got.shape}, want {want.shape}"
        if want.dtype.kind in "SU":
            bad = _as_bytes(got) != _as_bytes(want)
        elif got.dtype != want.dtype:
            return f"dtype {got.dtype}, want {want.dtype}"
        elif "relative_l2" in self.settings:
            error = np.linalg.norm(got - want) / np.linalg.norm(want)
            return None if error <= self.settings["relative_l2"] else f"L2 error {error:.3g}"
        elif want.dtype.kind in "fc":
            share = self.settings.get("tolerance", 2e-3 if want.dtype == np.float16 else 1e-4)
            largest = float(np.abs(want[np.isfinite(want)]).max(initial=0))
            bad = ~np.isclose(got, want, rtol=share, atol=share * largest + 1e-7, equal_nan=True)
        else:
            bad = got != want
        misses = np.flatnonzero(bad)
        if misses.size <= self.settings.get("may_differ", 0) * want.size:
            return None
        first = misses[0]
        return (
            f"{misses.size} of {want.size} differ; "
            f"element {first} is {got.flat[first]}, want {want.flat[first]}"
        )


def _as_bytes(strings: Array) -> Array:
    items = [s if isinstance(s, bytes) else str(s).encode() for s in strings.ravel().tolist()]
    return np.array(items, dtype=object)


def find_cases(root: Path) -> list[Case]:
    """The cases under `root` that have a run. Their names start with that of `root`."""
    folders = {path.parent for name in MODEL_NAMES for path in root.rglob(name)}
    cases = [Case(str(folder.relative_to(root.parent)), folder) for folder in sorted(folders)]
    return [case for case in cases if case.runs]
