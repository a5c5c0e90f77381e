"""One exception for each frieze::ErrorCode."""


class Error(Exception):
    """The base of Frieze's errors. The message names the cause in the model's own terms."""


class InvalidModelError(Error):
    """The file cannot be read, or the graph contradicts itself."""


class InvalidInputError(Error, ValueError):
    """A name, dtype, shape or value from the caller does not fit the model."""


class UnsupportedError(Error):
    """The model needs an op, dtype or attribute that Frieze lacks."""


class DeadlineError(Error, TimeoutError):
    """The run passed its timeout, or was cancelled."""


class OutOfMemoryError(Error, MemoryError):
    """The run would pass the session's memory limit, or the system has no more."""


class InternalError(Error):
    """A fault in Frieze."""


BY_CODE = (
    InvalidModelError,
    InvalidInputError,
    UnsupportedError,
    DeadlineError,
    OutOfMemoryError,
    InternalError,
)
