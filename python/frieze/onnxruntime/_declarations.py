"""What an ONNX file declares, in ONNX Runtime's terms.

A `frieze.Model` tells what the graph needs. Programs also ask for what it leaves out: inputs that
no node reads, initializers that may be fed, and the types within sequences and maps.
"""

import mmap
from dataclasses import dataclass
from pathlib import Path

from frieze.onnxruntime._types import name_of_element
from frieze.onnxruntime._wire import Message

Shape = list[int | str | None]


# The numbers of the fields in onnx.proto, a class to a message.
class _Model:
    IR_VERSION, PRODUCER, DOMAIN, VERSION, DOC, GRAPH, PROPERTY = 1, 2, 4, 5, 6, 7, 14


class _Graph:
    NAME, INITIALIZER, DOC, INPUT, OUTPUT, SPARSE_INITIALIZER = 2, 5, 10, 11, 12, 15


class _Pair:  # A name and a type, a key and a value, or an element type and a shape.
    FIRST, SECOND = 1, 2


class _Type:
    TENSOR, SEQUENCE, MAP, SPARSE_TENSOR, OPTIONAL = 1, 4, 5, 8, 9


class _Dimension:
    VALUE, NAME, DENOTATION = 1, 2, 3


_TENSOR_NAME = 8


@dataclass(frozen=True)
class Port:
    name: str
    type: str
    shape: Shape | None  # None where the rank is not declared.
    denotations: list[str]

    @property
    def is_optional(self) -> bool:
        return self.type.startswith("optional(")


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


@dataclass(frozen=True)
class Declarations:
    inputs: list[Port]
    overridable: list[Port]  # Inputs that an initializer stands in for.
    outputs: list[Port]
    initializers: set[str]
    metadata: ModelMetadata


def _type_text(kind: Message) -> str:
    for field, word in (_Type.SEQUENCE, "seq"), (_Type.OPTIONAL, "optional"):
        if field in kind:
            return f"{word}({_type_text(kind.message(field).message(_Pair.FIRST))})"
    for field, word in (_Type.TENSOR, "tensor"), (_Type.SPARSE_TENSOR, "sparse_tensor"):
        if field in kind:
            return f"{word}({name_of_element(kind.message(field).number(_Pair.FIRST))})"
    if _Type.MAP in kind:
        entry = kind.message(_Type.MAP)
        key = name_of_element(entry.number(_Pair.FIRST))
        return f"map({key},{_type_text(entry.message(_Pair.SECOND))})"
    return ""


def _size(dimension: Message) -> int | str | None:
    value = dimension.number(_Dimension.VALUE, -1)
    return value if value >= 0 else dimension.text(_Dimension.NAME) or None


def _port(info: Message) -> Port:
    kind = held = info.message(_Pair.SECOND)
    if _Type.OPTIONAL in kind:
        held = kind.message(_Type.OPTIONAL).message(_Pair.FIRST)
    tensor = held.message(_Type.TENSOR)
    dimensions = tensor.message(_Pair.SECOND).messages(_Pair.FIRST)
    return Port(
        name=info.text(_Pair.FIRST),
        type=_type_text(kind),
        shape=[_size(each) for each in dimensions] if _Pair.SECOND in tensor else None,
        denotations=[each.text(_Dimension.DENOTATION).lower() for each in dimensions],
    )


def _declarations(model: Message) -> Declarations:
    if _Model.GRAPH not in model:
        raise ValueError("there is no graph")
    graph = model.message(_Model.GRAPH)
    sparse = [each.message(_Pair.FIRST) for each in graph.messages(_Graph.SPARSE_INITIALIZER)]
    initializers = {each.text(_TENSOR_NAME) for each in graph.messages(_Graph.INITIALIZER) + sparse}
    inputs = [_port(each) for each in graph.messages(_Graph.INPUT)]
    # Before version 4, every initializer had to be listed as an input.
    may_override = model.number(_Model.IR_VERSION) >= 4
    return Declarations(
        inputs=[port for port in inputs if port.name not in initializers],
        overridable=[port for port in inputs if may_override and port.name in initializers],
        outputs=[_port(each) for each in graph.messages(_Graph.OUTPUT)],
        initializers=initializers,
        metadata=ModelMetadata(
            producer_name=model.text(_Model.PRODUCER),
            graph_name=graph.text(_Graph.NAME),
            graph_description=graph.text(_Graph.DOC),
            domain=model.text(_Model.DOMAIN),
            description=model.text(_Model.DOC),
            version=model.number(_Model.VERSION, 2**63 - 1),
            custom_metadata_map={
                entry.text(_Pair.FIRST): entry.text(_Pair.SECOND)
                for entry in model.messages(_Model.PROPERTY)
            },
        ),
    )


def read_declarations(source: str | bytes) -> Declarations | None:
    """From a path or a file's content. None if that is not ONNX in its binary form."""
    try:
        if isinstance(source, bytes):
            return _declarations(Message(source))
        with (
            Path(source).open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return _declarations(Message(content))
    except (ValueError, IndexError, IsADirectoryError):
        return None
