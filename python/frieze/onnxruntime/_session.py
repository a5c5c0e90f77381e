"""InferenceSession."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

import frieze
from frieze.onnxruntime import _environment, _errors
from frieze.onnxruntime._binding import IOBinding
from frieze.onnxruntime._declarations import ModelMetadata, Port, Shape
from frieze.onnxruntime._environment import PROVIDER, Providers
from frieze.onnxruntime._node_arg import NodeArg, merged_shape
from frieze.onnxruntime._options import GraphOptimizationLevel, RunOptions, SessionOptions
from frieze.onnxruntime._source import open_model, source_of
from frieze.onnxruntime._types import BY_TEXT, element_type_of
from frieze.onnxruntime._value import OrtValue, unwrapped

Names = Sequence[str] | None
Feed = Mapping[str, Any]


def _converted(value: Any, port: Port) -> Any:
    """A list takes the dtype of its input. An array must have it already."""
    element = BY_TEXT.get(port.type)
    if element is None or not isinstance(value, list):
        return unwrapped(value)
    try:
        return np.array(value, element.dtype)
    except (ValueError, TypeError, OverflowError) as error:
        raise RuntimeError(f"the list for {port.name!r} makes no {port.type}: {error}") from error


class InferenceSession:
    """A model made ready to run. Any number of threads may run it at once, and it pickles."""

    def __init__(
        self,
        path_or_bytes: str | bytes | os.PathLike[str],
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
        **tuning: object,
    ) -> None:
        source = source_of(path_or_bytes)
        self._sess_options = options = sess_options or SessionOptions()
        options._refuse_what_is_lacking()
        _environment.warn_of_other_providers(providers)
        # Programs read these two, private as they are.
        self._model_path = source if isinstance(source, str) else None
        self._model_bytes = source if isinstance(source, bytes) else None

        self._threads = max(options.intra_op_num_threads, 0) or None
        self._optimize = options.graph_optimization_level != GraphOptimizationLevel.ORT_DISABLE_ALL
        self._seed = _environment.seed
        try:
            self._model, self._declared = open_model(source, options)
            self._inputs = {port.name: port for port in self._declared.inputs}
            self._overridable = {port.name: port for port in self._declared.overridable}
            self._outputs = {port.name: port for port in self._declared.outputs}
            self._replaced = {
                name: value
                for name, value in options._initializers.items()
                if name in self._declared.initializers
            }
            self._start()
        except frieze.Error as error:
            raise _errors.translated(error) from error

    def _start(self) -> None:
        self._session = self._compile(frozenset())
        self._overriding = frozenset[str](), self._session

    def _compile(self, overridden: frozenset[str]) -> frieze.Session:
        fed = sorted(overridden.union(self._replaced))
        return frieze.Session(
            self._model.select(inputs=fed) if fed else self._model,
            threads=self._threads,
            optimize=self._optimize,
            seed=self._seed,
        )

    def __getstate__(self) -> dict[str, Any]:
        remade = ("_session", "_overriding", "_found", "_model_bytes")
        return {key: value for key, value in vars(self).items() if key not in remade}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _model_bytes=None)
        self._start()

    # ---- Running.

    def run(
        self, output_names: Names, input_feed: Feed, run_options: RunOptions | None = None
    ) -> list[Any]:
        """The named outputs, in that order; or all of them, if none is named."""
        names = self._wanted(output_names)
        try:
            session, feed = self._prepare(input_feed)
            cancel = run_options._cancel if run_options else None
            results = session.run(feed, outputs=names, cancel=cancel)
        except frieze.Error as error:
            raise _errors.translated(error) from error
        return [results[name] for name in names]

    def run_with_ort_values(
        self,
        output_names: Names,
        input_dict_ort_values: Feed,
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        names = self._wanted(output_names)
        results = self.run(names, input_dict_ort_values, run_options)
        return [
            OrtValue(result, self._outputs[name].type)
            for name, result in zip(names, results, strict=True)
        ]

    def run_async(
        self,
        output_names: Names,
        input_feed: Feed,
        callback: Callable[[list[Any], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Calls `callback(outputs, user_data, error)` on another thread. `error` is "" if none."""
        feed = dict(input_feed)

        def work() -> None:
            try:
                results, message = self.run(output_names, feed, run_options), ""
            except Exception as error:
                results, message = [], str(error)
            callback(results, user_data, message)

        threading.Thread(target=work).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        iobinding._run(self, run_options)

    def _wanted(self, names: Names) -> list[str]:
        if isinstance(names, str):
            raise TypeError(f"output_names is a list, such as [{names!r}], or None")
        for name in names or ():
            if name not in self._outputs:
                raise _errors.InvalidArgument(
                    f"the model has no output {name!r}, only {list(self._outputs)}"
                )
        return list(names or (port.name for port in self._declared.outputs))

    def _prepare(self, given: Feed) -> tuple[frieze.Session, dict[str, Any]]:
        """The session that takes these inputs, and all that it is to be fed."""
        session, feed = self._session, {**self._replaced, **given}
        if given.keys() != self._inputs.keys():
            feed |= dict.fromkeys(self._optionals_left_out(given))
            session = self._session_overriding(frozenset(given.keys() - self._inputs.keys()))
        for name, value in given.items():
            if type(value) is not np.ndarray:
                feed[name] = _converted(value, self._inputs.get(name) or self._overridable[name])
        return session, feed

    def _optionals_left_out(self, given: Feed) -> list[str]:
        absent = [name for name in self._inputs if name not in given]
        if missing := [name for name in absent if not self._inputs[name].is_optional]:
            raise ValueError(f"the inputs {missing} are required, but the feed has {list(given)}")
        return absent

    def _session_overriding(self, names: frozenset[str]) -> frieze.Session:
        """An initializer is compiled in, so feeding one takes another session. The last is kept."""
        if not names:
            return self._session
        if unknown := names - self._overridable.keys():
            raise _errors.InvalidArgument(
                f"the model has no input {min(unknown, key=str)!r}, only {list(self._inputs)}"
            )
        kept, session = self._overriding
        if names != kept:
            session = self._compile(names)
            self._overriding = names, session
        return session

    # ---- The model.

    def get_inputs(self) -> list[NodeArg]:
        return list(map(self._input_arg, self._inputs.values()))

    def get_overridable_initializers(self) -> list[NodeArg]:
        return list(map(self._input_arg, self._overridable.values()))

    def get_outputs(self) -> list[NodeArg]:
        return [
            NodeArg(port.name, self._output_type(port), partial(self._output_shape, port))
            for port in self._declared.outputs
        ]

    def get_modelmeta(self) -> ModelMetadata:
        metadata = self._declared.metadata
        return replace(metadata, custom_metadata_map=dict(metadata.custom_metadata_map))

    @staticmethod
    def _input_arg(port: Port) -> NodeArg:
        return NodeArg(port.name, port.type, lambda: port.shape)

    @cached_property
    def _found(self) -> dict[str, frieze.ValueInfo]:
        return {info.name: info for info in self._model.outputs}

    def _output_type(self, port: Port) -> str:
        if port.type:
            return port.type
        found = self._found[port.name]
        if found.kind != "tensor" or found.dtype is None:
            return ""
        return element_type_of(object if found.dtype == "string" else found.dtype).text

    def _output_shape(self, port: Port) -> Shape | None:
        found = self._found[port.name]
        symbols = {size for each in self._inputs.values() for size in each.shape or ()}
        return merged_shape(port.shape, found.shape if found.kind == "tensor" else None, symbols)

    # ---- Options and providers.

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {PROVIDER: {}}

    def set_providers(
        self,
        providers: Providers | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
    ) -> None:
        _environment.warn_of_other_providers(providers)

    def enable_fallback(self) -> None:
        """Does nothing, as there is one provider."""

    disable_fallback = enable_fallback

    def end_profiling(self) -> str:
        """The path of the trace, which is empty since no session writes one."""
        return ""
