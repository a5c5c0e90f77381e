"""ONNX Runtime's exceptions, and which of them stands for each of Frieze's."""

# ruff: noqa: N818

import frieze


class Fail(Exception):
    """The graph contradicts itself, or a run was stopped or ran out of memory."""


class InvalidArgument(Exception):
    """A name, dtype, shape or value does not fit the model."""


class NoSuchFile(Exception):
    """There is no file at the model's path."""


class InvalidProtobuf(Exception):
    """The file is not an ONNX model."""


class NotImplemented(Exception):
    """The model or an option needs something that Frieze lacks."""


class RuntimeException(Exception):
    """A fault in Frieze."""


class InvalidGraph(Exception):
    """Never raised. It is here for `except` clauses, as are those below."""


class EngineError(Exception):
    pass


class EPFail(Exception):
    pass


class ModelLoaded(Exception):
    pass


class NoModel(Exception):
    pass


class NotFound(Exception):
    pass


def translated(error: frieze.Error) -> Exception:
    kinds: dict[type[frieze.Error], type[Exception]] = {
        frieze.InvalidInputError: InvalidArgument,
        frieze.UnsupportedError: NotImplemented,
        frieze.InternalError: RuntimeException,
    }
    return kinds.get(type(error), Fail)(str(error))
