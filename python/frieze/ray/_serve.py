"""A model as a Ray Serve deployment."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from ray import serve
from starlette.requests import Request
from starlette.responses import Response

from frieze._errors import (
    DeadlineError,
    Error,
    InvalidInputError,
    OutOfMemoryError,
    UnsupportedError,
)
from frieze._shapes import Shapes
from frieze.ray._worker import Source, Worker, converted, opened, portable, require_sound

Tensors = dict[str, Any]

_STATUSES = {
    InvalidInputError: 400,
    OutOfMemoryError: 413,
    UnsupportedError: 400,
    DeadlineError: 504,
}


def _plain(value: Any) -> Any:
    return value.decode(errors="replace") if isinstance(value, bytes) else value.tolist()


def _reply(status: int, **body: Any) -> Response:
    return Response(json.dumps(body, default=_plain), status, media_type="application/json")


class Replica:
    """Runs one batch at a time, so that it keeps to its processors."""

    def __init__(
        self,
        model: Source,
        options: Mapping[str, Any],
        max_batch: int,
        batch_wait: float,
        timeout: float | None,
    ) -> None:
        self._worker = Worker(model, options)
        self._inputs = {info.name: info for info in self._worker.model.inputs}
        self._timeout = timeout
        self._batch.set_max_batch_size(max_batch)
        self._batch.set_batch_wait_timeout_s(batch_wait)

    def _threads(self) -> int:
        return self._worker.session.threads

    async def run(self, inputs: Mapping[str, Any]) -> Tensors:
        """As Session.run."""
        feeds = {
            name: converted(value, self._inputs[name])
            if name in self._inputs and self._inputs[name].kind == "tensor"
            else value
            for name, value in inputs.items()
        }
        outcome: Tensors | Error = await self._batch(feeds)
        if isinstance(outcome, Error):
            raise outcome
        return outcome

    async def __call__(self, request: Request) -> Response:
        """Takes {"inputs": {NAME: nested lists}}, and gives {"outputs": {...}}."""
        try:
            body = await request.json()
        except (RecursionError, ValueError) as error:
            return _reply(400, error=f"the body is not JSON: {error}")
        if not isinstance(body, dict) or not isinstance(body.get("inputs"), dict):
            return _reply(400, error='the body must be {"inputs": {NAME: nested lists, ...}}')
        try:
            return _reply(200, outputs=await self.run(body["inputs"]))
        except Error as error:
            return _reply(_STATUSES.get(type(error), 500), error=str(error))

    @serve.batch  # type: ignore[untyped-decorator]
    async def _batch(self, requests: list[Tensors]) -> list[Tensors | Error]:
        return await asyncio.to_thread(self._run_all, requests)

    def _run_all(self, requests: list[Tensors]) -> list[Tensors | Error]:
        alike = defaultdict(list)
        for place, request in enumerate(requests):
            if request.keys() == self._inputs.keys():
                shapes = (getattr(request[name], "shape", ()) for name in self._inputs)
                alike[tuple((len(shape), *shape[1:]) for shape in shapes)].append(place)
        answers: dict[int, Tensors] = {}
        for places in alike.values():
            answers.update(zip(places, self._joined([requests[i] for i in places]), strict=False))
        return [answers.get(i) or self._alone(request) for i, request in enumerate(requests)]

    def _joined(self, requests: list[Tensors]) -> list[Tensors]:
        """Their outputs from one run; or none, if each must go alone."""
        parts: list[list[Any]] = [
            [getattr(each[name], "shape", ()) for name in self._inputs] for each in requests
        ]
        if len(parts) < 2 or not parts[0] or not all(parts[0]):
            return []
        ends = np.cumsum([part[0][0] for part in parts]).tolist()
        if not all(self._worker.may_join(part, ends[-1]) for part in parts):
            return []
        whole = self._alone(
            {k: np.concatenate([each[k] for each in requests]) for k in self._inputs}
        )
        if isinstance(whole, Error):
            return []
        spans = zip([0, *ends], ends, strict=False)
        return [{name: y[start:end] for name, y in whole.items()} for start, end in spans]

    def _alone(self, request: Tensors) -> Tensors | Error:
        try:
            return self._worker.session.run(request, timeout=self._timeout)
        except Error as error:
            return error


def deployment(
    model: Source,
    *,
    shapes: Shapes | None = None,
    max_batch: int = 8,
    batch_wait: float = 0.0,
    timeout: float | None = 60.0,
    session: Mapping[str, Any] | None = None,
    **serve_options: Any,
) -> Any:
    """Checks the model now, and returns an application for `ray.serve.run`.

    Call it with `handle.run.remote(inputs)`, or POST {"inputs": {NAME: nested lists}} to it.

    shapes: Input shapes that the model must accept.
    max_batch, batch_wait: The most requests in a batch, and the seconds to wait for them. They
        share a run only if Frieze has proved that rows cannot affect one another.
    timeout: The seconds that one run may take.
    session: Options for frieze.Session.
    serve_options: For `ray.serve.deployment`, such as `num_replicas` and `ray_actor_options`.
    """
    loaded = opened(model)
    require_sound(loaded)
    if shapes:
        require_sound(loaded, shapes)
    options = {"name": "frieze", "max_ongoing_requests": max(2 * max_batch, 10), **serve_options}
    replicas = serve.deployment(**options)(Replica)
    return replicas.bind(portable(model), dict(session or {}), max_batch, batch_wait, timeout)
