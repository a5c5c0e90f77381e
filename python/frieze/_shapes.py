"""Checks the sizes, and the other whole numbers, that a caller gives."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

from frieze._errors import InvalidInputError

Shapes = Mapping[str, Sequence[int]]


def whole(what: str, number: Any, *, least: int = 0, bits: int = 63) -> int:
    try:
        if least <= (value := operator.index(number)) < 1 << bits:
            return value
    except TypeError:
        pass
    raise InvalidInputError(f"{what} cannot be {number!r}")


def concrete(shapes: Shapes) -> dict[str, list[int]]:
    return {
        name: [whole(f'a size of "{name}"', size) for size in shape]
        for name, shape in shapes.items()
    }


def symbolic(name: str, size: int | str | None) -> tuple[int, str]:
    """As the extension takes it: a number or -1, and a symbol or nothing."""
    if size is None or isinstance(size, str):
        return -1, size or ""
    return whole(f'a size of "{name}"', size, least=-1), ""
