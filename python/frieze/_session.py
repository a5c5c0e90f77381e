"""Running a model."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from frieze import _native
from frieze._errors import InvalidInputError
from frieze._inputs import Feeder
from frieze._model import PICKLE_VERSION, Model, check_pickle_version, names_of
from frieze._report import ValueInfo
from frieze._shapes import Shapes, concrete, whole


@dataclass(frozen=True, slots=True)
class MemoryEstimate:
    """What a run would hold at most, as `memory_limit` counts it."""

    bytes: int
    complete: bool
    """If not, `bytes` leaves out loops, branches and sizes that the data decide."""


def _default_threads() -> int:
    """Schedulers such as Ray tell a worker its share through these. 0 is every processor."""
    for variable in ("ORT_INTRA_OP_NUM_THREADS", "OMP_NUM_THREADS"):
        # OpenMP lists a count for each level of nesting.
        count = os.environ.get(variable, "").partition(",")[0].strip()
        if count.isdecimal() and len(count) < 10 and int(count) > 0:
            return int(count)
    return 0


def _byte_count(limit: int | str) -> int:
    count = _native.parse_bytes(limit) if isinstance(limit, str) else limit
    if count is None:
        raise InvalidInputError(f'memory_limit is a size, as "512M", and not {limit!r}')
    return whole("memory_limit", count, least=1, bits=64)


class Session:
    """A model made ready to run. Any number of threads may run it at once.

    threads: The most that one run may use. By default ORT_INTRA_OP_NUM_THREADS, or else
        OMP_NUM_THREADS, or else every available processor, which 0 also asks for.
    optimize: If false, the graph runs node by node as the file has it.
    winograd: Whether convolutions may trade a little accuracy and memory for speed.
    memory_limit: What all runs may hold at once, weights aside: bytes, or text such as "512M".
    seed: Takes the place of every random op's own.

    A pickle of it holds the model and these options, and is made ready again when it is loaded.
    """

    def __init__(
        self,
        model: Model,
        *,
        threads: int | None = None,
        optimize: bool = True,
        winograd: bool = True,
        memory_limit: int | str | None = None,
        seed: int | None = None,
    ) -> None:
        if not isinstance(model, Model):
            raise TypeError(
                f"a Session takes a Model, from frieze.load(), and not a {type(model).__name__}"
            )
        self._model = model
        self._options: dict[str, Any] = {
            "threads": threads,
            "optimize": optimize,
            "winograd": winograd,
            "memory_limit": memory_limit,
            "seed": seed,
        }
        self._handle = _native.Session.make(
            model._handle,
            _default_threads() if threads is None else whole("threads", threads, bits=31),
            bool(optimize),
            bool(winograd),
            0 if memory_limit is None else _byte_count(memory_limit),
            None if seed is None else whole("seed", seed, bits=64),
        )
        self._feeder = Feeder(self.inputs, model._handle.canonical_name)

    @property
    def inputs(self) -> tuple[ValueInfo, ...]:
        """With the shapes that the file declares."""
        return tuple(ValueInfo(*fields) for fields in self._handle.inputs())

    @property
    def outputs(self) -> tuple[ValueInfo, ...]:
        """With the shapes that the file declares. Model.outputs has those the checker finds."""
        return tuple(ValueInfo(*fields) for fields in self._handle.outputs())

    @property
    def threads(self) -> int:
        """The most that one run uses."""
        return self._handle.threads()

    def run(
        self,
        inputs: Mapping[str, Any],
        *,
        outputs: Iterable[str] | None = None,
        timeout: float | None = None,
        cancel: _native.Cancel | None = None,
        out: Mapping[str, NDArray[Any]] | None = None,
        seed: int | None = None,
    ) -> dict[str, Any]:
        """Computes the outputs, with the GIL released. The results are the caller's to change.

        inputs: Arrays, DLPack tensors, numbers, strings or nested lists. A sequence is a list, a
            map is a dict, and an empty optional is None. They are never written to.
        outputs: Which of the session's to return; by default, or if empty, all.
        timeout, cancel: After these seconds, or once cancelled, the run raises DeadlineError.
        out: Arrays to write outputs into, which may be larger than those.
        seed: This run's random draws then depend on nothing else.
        """
        feeder = self._feeder
        if type(inputs) is not dict or feeder.needs_completing:
            inputs = feeder.completed(inputs)
        if isinstance(timeout, str):
            raise InvalidInputError(f"timeout is a number of seconds, and not {timeout!r}")
        if cancel is not None and not isinstance(cancel, _native.Cancel):
            raise TypeError(f"cancel is a frieze.Cancel, and not a {type(cancel).__name__}")
        return self._handle.run(
            inputs,
            feeder.prepare,
            None if outputs is None else names_of("outputs", outputs),
            timeout,
            cancel,
            None if out is None else dict(out),
            None if seed is None else whole("seed", seed, bits=64),
        )

    def estimate_memory(self, shapes: Shapes) -> MemoryEstimate:
        """For a run with inputs of these shapes. An input of one fixed shape may be left out."""
        return MemoryEstimate(*self._handle.estimate_memory(concrete(shapes)))

    def trim(self) -> None:
        """Frees the memory that earlier runs have kept for the next."""
        self._handle.trim()

    def __repr__(self) -> str:
        inputs, outputs = ([info.name for info in side] for side in (self.inputs, self.outputs))
        return f"<frieze.Session from {inputs} to {outputs}>"

    def __getstate__(self) -> tuple[Any, ...]:
        return PICKLE_VERSION, self._model, self._options

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_pickle_version(state[0])
        _, model, options = state
        Session.__init__(self, model, **options)
