"""Graphs built in code.

>>> g = frieze.graph.Builder()
>>> x = g.input("x", "float32", ["N", 3])
>>> w = g.variable("w", [1.0, 2.0, 3.0])
>>> loss = ((x @ w - 1) ** 2).mean()
>>> model = g.build({"loss": loss, "slope": frieze.graph.gradient(loss, w)})

An op whose dtypes or shapes do not fit raises InvalidInputError, and leaves the graph as it was.
"""

from frieze import _public
from frieze._graph import (
    Builder,
    Expr,
    all_equal,
    cos,
    exp,
    gradient,
    log,
    maximum,
    minimum,
    sin,
    sqrt,
    tanh,
    where,
)

__all__ = [
    "Builder",
    "Expr",
    "all_equal",
    "cos",
    "exp",
    "gradient",
    "log",
    "maximum",
    "minimum",
    "sin",
    "sqrt",
    "tanh",
    "where",
]

_public.adopt(__name__)
