"""SessionOptions and RunOptions. Most fields only tune ONNX Runtime, and are kept but not used."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any, NoReturn

import frieze
from frieze.onnxruntime import _errors
from frieze.onnxruntime._value import OrtValue


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


def _refuse(what: str) -> NoReturn:
    raise _errors.NotImplemented(f"Frieze cannot {what}")


@dataclass(slots=True, eq=False, kw_only=True)
class _Options:
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    _entries: dict[str, str] = field(default_factory=dict, repr=False)

    def _entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"the {type(self).__name__} have no entry {key!r}")
        return self._entries[key]


@dataclass(slots=True, eq=False, kw_only=True)
class SessionOptions(_Options):
    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"
    optimized_model_filepath: str = ""
    _sizes_by_name: dict[str, int] = field(default_factory=dict, repr=False)
    _sizes_by_denotation: dict[str, int] = field(default_factory=dict, repr=False)
    _initializers: dict[str, Any] = field(default_factory=dict, repr=False)

    def add_session_config_entry(self, key: str, value: str, /) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str, /) -> str:
        return self._entry(key)

    def add_free_dimension_override_by_name(self, name: str, size: int, /) -> None:
        self._sizes_by_name[name] = size

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int, /) -> None:
        self._sizes_by_denotation[denotation.lower()] = size

    def add_initializer(self, name: str, value: OrtValue, /) -> None:
        """Puts `value` in place of the file's. It is fed at each run, so it is not packed."""
        self._initializers[name] = value.numpy()

    def add_external_initializers(
        self, names: Sequence[str], values: Sequence[OrtValue], /
    ) -> None:
        for name, value in zip(names, values, strict=True):
            self.add_initializer(name, value)

    def add_external_initializers_from_files_in_memory(self, *files: object) -> NoReturn:
        _refuse("take external data as files in memory; use add_external_initializers")

    def register_custom_ops_library(self, path: object, /) -> NoReturn:
        _refuse(f"load ops that were built for ONNX Runtime, as those in {path} were")

    def _refuse_what_is_lacking(self) -> None:
        if self.optimized_model_filepath:
            _refuse("save an optimised model; leave optimized_model_filepath empty")
        if self.enable_profiling:
            _refuse("write a trace for enable_profiling; use `frieze bench --profile`")
        if self._entries.get("ep.context_enable") == "1":
            _refuse("save a compiled model, as ep.context_enable asks")
        if self._entries.get("session.disable_cpu_ep_fallback") == "1":
            _refuse("keep off the CPU, as session.disable_cpu_ep_fallback asks")


@dataclass(slots=True, eq=False, kw_only=True)
class RunOptions(_Options):
    only_execute_path_to_fetches: bool = False
    _terminate: bool = field(default=False, repr=False)
    _cancel: frieze.Cancel = field(default_factory=frieze.Cancel, repr=False)

    @property
    def terminate(self) -> bool:
        """While true, every run that has these options fails, those under way included."""
        return self._terminate

    @terminate.setter
    def terminate(self, value: bool) -> None:
        if value:
            self._cancel.cancel()
        elif self._terminate:
            self._cancel = frieze.Cancel()
        self._terminate = bool(value)

    def add_run_config_entry(self, key: str, value: str, /) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str, /) -> str:
        return self._entry(key)

    def add_active_adapter(self, adapter: object, /) -> NoReturn:
        _refuse("apply a LoRA adapter; feed its weights as inputs")

    def __reduce__(self) -> tuple[Any, ...]:
        kept = [each.name for each in fields(self) if each.name not in ("_terminate", "_cancel")]
        return RunOptions, (), (None, {name: getattr(self, name) for name in [*kept, "terminate"]})
