"""NodeArg: an input or an output, as a session describes it."""

from collections.abc import Callable, Container, Sequence

from frieze.onnxruntime._declarations import Shape


class NodeArg:
    """Its shape is [] for a scalar, a sequence, a map or an unknown rank."""

    name: str
    type: str

    # An output's shape takes a check of the whole graph, and most programs read only its name.
    def __init__(self, name: str, type: str, find_shape: Callable[[], Shape | None]) -> None:
        self.name = name
        self.type = type
        self._find_shape = find_shape

    @property
    def shape(self) -> Shape:
        return list(self._find_shape() or ())

    def __repr__(self) -> str:
        return f"NodeArg(name={self.name!r}, type={self.type!r}, shape={self.shape})"


def merged_shape(
    declared: Shape | None, found: Sequence[int | str | None] | None, symbols: Container[object]
) -> Shape | None:
    """Prefers a number to the file's name for a size, and that to one of the inputs' `symbols`.

    No expression of the checker's is shown, since programs look these names up or evaluate them.
    """
    if found is None:
        return declared
    if declared is None or len(declared) != len(found):
        declared = [None] * len(found)

    def merged(said: int | str | None, known: int | str | None) -> int | str | None:
        if isinstance(known, int):
            return None if isinstance(said, int) and said != known else known
        return known if said is None and known in symbols else said

    return list(map(merged, declared, found))
