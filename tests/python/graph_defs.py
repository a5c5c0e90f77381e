"""TensorFlow graphs as text, written without TensorFlow."""

import json

import numpy as np


class Raw(str):
    """An attribute's value, as the text format has it."""


def type_of(dtype):
    name = {"float32": "FLOAT", "float64": "DOUBLE"}.get(dtype, dtype.upper())
    return Raw(f"type: DT_{name}")


FLOAT = type_of("float32")
INT32 = type_of("int32")


def shape_text(shape):
    return " ".join(f"dim {{ size: {size} }}" for size in shape)


def attribute(value):
    if isinstance(value, Raw):
        return value
    if isinstance(value, list | tuple):
        return f"list {{ {' '.join(map(attribute, value))} }}"
    key = {bool: "b", int: "i", float: "f", str: "s"}[type(value)]
    return f"{key}: {json.dumps(value)}"


def node(name, op, *inputs, **attributes):
    fields = [f"name: {json.dumps(name, ensure_ascii=False)} op: '{op}'"]
    fields += [f"input: {json.dumps(each, ensure_ascii=False)}" for each in inputs]
    fields += [f"attr {{ key: '{k}' value {{ {attribute(v)} }} }}" for k, v in attributes.items()]
    return f"node {{ {' '.join(fields)} }}\n"


def placeholder(name, shape, dtype="float32"):
    sizes = Raw(f"shape {{ {shape_text(shape)} }}")
    return node(name, "Placeholder", dtype=type_of(dtype), shape=sizes)


def const(name, values, dtype="int32", shape=None):
    array = np.asarray(values, dtype)
    content = "".join(f"\\x{byte:02x}" for byte in array.tobytes())
    tensor = f"d{type_of(dtype)} tensor_content: '{content}'"
    tensor += f" tensor_shape {{ {shape_text(array.shape if shape is None else shape)} }}"
    return node(name, "Const", dtype=type_of(dtype), value=Raw(f"tensor {{ {tensor} }}"))
