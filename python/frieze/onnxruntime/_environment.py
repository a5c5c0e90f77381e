"""What ONNX Runtime says of, and sets for, the whole process."""

import warnings
from collections.abc import Sequence
from typing import Any

PROVIDER = "CPUExecutionProvider"
Providers = Sequence[str | tuple[str, dict[Any, Any]]]

seed: int | None = None


def set_seed(value: int, /) -> None:
    """Seeds the random ops of the sessions that are made from now on."""
    global seed
    seed = value % 2**64


def warn_of_other_providers(providers: Providers | None) -> None:
    for provider in [providers] if isinstance(providers, str) else providers or ():
        name = provider if isinstance(provider, str) else provider[0]
        if name != PROVIDER:
            warnings.warn(f"{name} is not available: Frieze runs on the CPU", stacklevel=3)


def get_version_string() -> str:
    """The release of ONNX Runtime whose behaviour this follows. Programs compare it."""
    return "1.32.0"


def get_build_info() -> str:
    return f"Frieze, with the API of ONNX Runtime {get_version_string()}"


def get_device() -> str:
    return "CPU"


def get_available_providers() -> list[str]:
    return [PROVIDER]


get_all_providers = get_available_providers


def _ignore(*arguments: object, **options: object) -> None:
    """Does nothing: Frieze has no telemetry, log or GPU libraries, and sizes its own pool."""


disable_telemetry_events = enable_telemetry_events = _ignore
set_default_logger_severity = set_default_logger_verbosity = _ignore
preload_dlls = set_global_thread_pool_sizes = _ignore
