"""Protobuf's wire format: enough to read a few fields of a large file without copying the rest."""

from collections import defaultdict
from mmap import mmap

_VARINT, _DELIMITED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}


def _varint(data: bytes | mmap, at: int) -> tuple[int, int]:
    """The number that starts at `at`, and where it ends."""
    number = 0
    for shift in range(0, 70, 7):
        byte = data[at]
        at += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number, at
    raise ValueError("a number has over 64 bits")


class Message:
    """The fields of a message, by number. Raises ValueError or IndexError if it is malformed."""

    def __init__(self, data: bytes | mmap, parts: list[slice] | None = None) -> None:
        self._data = data
        self._numbers: dict[int, int] = {}
        self._parts: dict[int, list[slice]] = defaultdict(list)
        for part in [slice(0, len(data))] if parts is None else parts:
            self._scan(part.start, part.stop)

    def _scan(self, at: int, end: int) -> None:
        while at < end:
            tag, at = _varint(self._data, at)
            field, kind = divmod(tag, 8)
            if kind == _VARINT:
                self._numbers[field], at = _varint(self._data, at)
            elif kind == _DELIMITED:
                size, at = _varint(self._data, at)
                self._parts[field].append(slice(at, at + size))
                at += size
            elif kind in _FIXED_WIDTHS:
                at += _FIXED_WIDTHS[kind]
            else:
                raise ValueError(f"field {field} has wire type {kind}")
        if at != end:
            raise ValueError("a field is cut short")

    def __contains__(self, field: int) -> bool:
        return field in self._numbers or bool(self._parts[field])

    def number(self, field: int, default: int = 0) -> int:
        return (self._numbers.get(field, default) + 2**63) % 2**64 - 2**63

    def text(self, field: int) -> str:
        parts = self._parts[field]
        return self._data[parts[-1]].decode(errors="replace") if parts else ""

    def message(self, field: int) -> "Message":
        return Message(self._data, self._parts[field])

    def messages(self, field: int) -> list["Message"]:
        return [Message(self._data, [part]) for part in self._parts[field]]
