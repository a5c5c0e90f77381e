"""A public module holds only its `__all__`, which it takes from private ones."""

import sys


def adopt(module: str) -> None:
    """Gives its classes and functions, in tracebacks and pickles, the names that are promised."""
    for name in sys.modules[module].__all__:
        value = getattr(sys.modules[module], name)
        if getattr(value, "__qualname__", None) == name:
            value.__module__ = module
