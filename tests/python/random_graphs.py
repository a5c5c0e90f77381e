"""Random graphs in both formats, full of the patterns that the optimiser looks for.

A graph is built for one shape of its input, some of whose sizes it leaves open.
"""

import math
import random
from dataclasses import dataclass

import graph_defs
import numpy as np
import onnx
from graph_defs import FLOAT, INT32
from onnx import helper, numpy_helper

LARGEST = 20_000
SIZES = (1, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 32, 33)


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]

    @property
    def rank(self):
        return len(self.shape)


def replaced(shape, axis, *sizes):
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


class Graph:
    """The steps that both formats have. A subclass spells them."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.nodes = []
        shape = (LARGEST, 2)
        while math.prod(shape) > LARGEST / 4:
            shape = tuple(self.any(*SIZES) for _ in range(self.any(1, 2, 3, 3, 4, 4, 4, 4, 5)))
        self.input = Tensor("x", shape)
        self.is_open = [self.maybe() for _ in shape]
        self.tensors = [self.input]
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        steps += [self.step_convolution] * 4 + [self.step_arithmetic, self.step_activation] * 2
        for _ in range(self.random.randint(2, 14)):
            x = self.tensors[-1] if self.maybe(0.8) else self.any(*self.tensors)
            y = self.any(*steps)(x) if x.rank else self.step_arithmetic(x)
            if y and math.prod(y.shape) <= LARGEST and y.rank <= 5:
                self.tensors.append(y)
        picked = (self.tensors[-1], self.any(*self.tensors))
        self.outputs = sorted({self.unary("Identity", y).name for y in picked})

    def feeds(self):
        """At the shape that it was built for, and at another, which it may not take."""
        pairs = zip(self.input.shape, self.is_open, strict=True)
        other = [max(1, size + self.any(-1, 0, 1, 2)) if free else size for size, free in pairs]
        return [
            {"x": self.numbers.standard_normal(s, np.float32)} for s in (self.input.shape, other)
        ]

    def any(self, *choices):
        return self.random.choice(choices)

    def maybe(self, chance=0.5):
        return self.random.random() < chance

    def axis(self, x):
        return self.random.randrange(x.rank)

    def name(self):
        return f"t{len(self.nodes)}"

    def number(self, value):
        return self.constant(np.float32(value))

    def weight(self, *shape, fan_in=1):
        return self.constant(self.numbers.standard_normal(shape, np.float32) / math.sqrt(fan_in))

    def broadcast_weight(self, x):
        kept = self.any(*range(x.rank), None, "all")
        shape = [size if kept in (axis, "all") else 1 for axis, size in enumerate(x.shape)]
        while shape[:1] == [1] and self.maybe(0.7):
            shape.pop(0)
        return self.weight(*shape)

    def unary(self, op, x):
        return self.add(op, [x], x.shape)

    def binary(self, op, a, b):
        return self.add(op, [a, b], np.broadcast_shapes(a.shape, b.shape))

    def swap_last(self, x):
        return self.transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])

    def step_activation(self, x):
        kind = self.any("Relu", "Relu", "Sigmoid", "Tanh", "Neg", "Abs", "Elu", "Softsign", *"gsch")
        if kind == "g":
            erf = self.unary("Erf", self.binary("Div", x, self.number(math.sqrt(2))))
            doubled = self.binary("Mul", x, self.binary("Add", erf, self.number(1)))
            return self.binary("Mul", doubled, self.number(0.5))
        if kind == "s":
            return self.binary("Mul", x, self.unary("Sigmoid", x))
        if kind in "ch":
            shifted = x if kind == "c" else self.binary("Add", x, self.number(3))
            y = self.binary("Min", self.binary("Max", shifted, self.number(0)), self.number(6))
            return (
                y if kind == "c" else self.binary("Div", self.binary("Mul", x, y), self.number(6))
            )
        return self.unary(kind, x)

    def step_arithmetic(self, x):
        alike = [y for y in self.tensors if y.rank == x.rank]
        alike = [
            y for y in alike if all(b in (a, 1) for a, b in zip(x.shape, y.shape, strict=True))
        ]
        other = self.any(*alike) if self.maybe(0.4) else self.broadcast_weight(x)
        op = self.any("Add", "Add", "Sub", "Mul", "Mul", "Max", "Min", "Div")
        if op == "Div":
            return self.binary(op, x, self.binary("Add", self.unary("Abs", other), self.number(1)))
        return self.binary(op, *((x, other) if self.maybe() else (other, x)))

    def step_select(self, x):
        is_positive = self.binary("Greater", x, self.number(0))
        return self.add("Where", [is_positive, x, self.binary("Mul", x, self.number(0.1))], x.shape)

    def step_product(self, x):
        if x.rank < 2:
            return None
        w = self.weight(x.shape[-1], self.any(*SIZES), fan_in=x.shape[-1])
        y = self.add("MatMul", [x, w], (*x.shape[:-1], w.shape[1]))
        return self.binary("Add", y, self.weight(w.shape[1])) if self.maybe() else y

    def step_attention(self, x):
        if x.rank < 2 or x.shape[-2] > 40:
            return None
        keys = self.swap_last(self.unary("Tanh", x))
        scores = self.add("MatMul", [x, keys], (*x.shape[:-1], x.shape[-2]))
        scores = self.binary(self.any("Mul", "Div"), scores, self.number(0.7))
        if self.maybe():
            scores = self.binary("Add", scores, self.broadcast_weight(scores))
        return self.add("MatMul", [self.unary("Softmax", scores), x], x.shape)

    def step_softmax(self, x):
        return self.unary(self.any("Softmax", "LogSoftmax"), x)

    def step_norm(self, x):
        axes = self.any(
            [x.rank - 1], [x.rank - 1], list(range(self.axis(x), x.rank)), [self.axis(x)]
        )
        if self.maybe(0.7):
            x = self.binary("Sub", x, self.reduce("Mean", x, axes, True))
        variance = self.reduce("Mean", self.binary("Mul", x, x), axes, True)
        y = self.binary(
            "Div", x, self.unary("Sqrt", self.binary("Add", variance, self.number(0.01)))
        )
        return self.binary("Mul", y, self.broadcast_weight(y)) if self.maybe() else y

    def step_reduction(self, x):
        axes = self.random.sample(range(x.rank), self.any(1, 1, self.axis(x) + 1))
        return self.reduce(self.any("Mean", "Sum", "Max", "Min"), x, axes, self.maybe(0.7))

    def step_transpose(self, x):
        return self.transpose(x, self.random.sample(range(x.rank), x.rank))

    def step_reshape(self, x):
        axis = self.axis(x)
        if self.maybe() and axis + 1 < x.rank:
            shape = (*x.shape[:axis], x.shape[axis] * x.shape[axis + 1], *x.shape[axis + 2 :])
        else:
            part = self.any(*(n for n in (1, 2, 3, 4, 8) if x.shape[axis] % n == 0))
            shape = replaced(x.shape, axis, *self.random.sample([part, x.shape[axis] // part], 2))
        target = replaced(shape, self.random.randrange(len(shape)), -1)
        return self.add("Reshape", [x, self.ints(target)], shape)

    def step_reshape_like(self, x):
        size = math.prod(x.shape)
        like = self.any(*(y for y in self.tensors if math.prod(y.shape) == size))
        return self.add("Reshape", [x, self.add("Shape", [like], (like.rank,))], like.shape)

    def step_slice(self, x):
        axis = self.axis(x)
        size, step = x.shape[axis], self.any(1, 1, 2, -1, 3)
        start, stop = (self.random.randint(-size, size + 1) for _ in "ab")
        count = len(range(size)[start:stop:step])
        return count and self.slice(x, axis, (start, stop, step), replaced(x.shape, axis, count))

    def step_concat(self, x):
        axis = self.axis(x)
        rest = replaced(x.shape, axis, 0)
        alike = [y for y in self.tensors if y.rank == x.rank and replaced(y.shape, axis, 0) == rest]
        parts = [x, *(self.any(*alike) for _ in range(self.any(1, 1, 2)))]
        self.random.shuffle(parts)
        size = sum(part.shape[axis] for part in parts)
        return self.concat(parts, axis, replaced(x.shape, axis, size))

    def step_gather(self, x):
        axis = self.axis(x)
        indices = self.numbers.integers(x.shape[axis], size=self.any((), (1,), (3,), (2, 2)))
        return self.gather(x, self.ints(indices), axis, replaced(x.shape, axis, *indices.shape))

    def step_tile(self, x):
        counts = [self.any(1, 1, 2) for _ in x.shape]
        shape = tuple(size * count for size, count in zip(x.shape, counts, strict=True))
        return self.add("Tile", [x, self.ints(counts)], shape)

    def step_pad(self, x):
        reflects = self.maybe(0.3)
        pads = [[self.any(0, 0, 1, 2) for _ in "ab"] for _ in x.shape]
        if x.rank == 4 and self.maybe(0.7):
            pads[0] = pads[self.CHANNELS] = [0, 0]
        if reflects and any(max(pad) >= size for pad, size in zip(pads, x.shape, strict=True)):
            return None
        shape = tuple(size + sum(pad) for pad, size in zip(pads, x.shape, strict=True))
        return self.pad(x, pads, reflects, shape)

    def plane(self, x):
        return [size for axis, size in enumerate(x.shape) if axis not in (0, self.CHANNELS)]

    def image(self, x, channels, plane):
        shape = [x.shape[0], *plane]
        shape.insert(self.CHANNELS, channels)
        return tuple(shape)

    def window(self, x, may_dilate):
        """Its size, stride and dilation, whether it pads, and the plane that comes of it."""
        size = self.any((1, 1), (3, 3), (3, 3), (2, 2), (5, 5), (1, 3), (3, 1))
        stride, pads = self.any(1, 1, 2), self.maybe(0.7)
        dilation = self.any(1, 1, 1, 2) if may_dilate and stride == 1 else 1
        reach = [1 if pads else (k - 1) * dilation + 1 for k in size]
        plane = [(n - k) // stride + 1 for n, k in zip(self.plane(x), reach, strict=True)]
        return (size, stride, dilation, pads, plane) if min(plane) > 0 else None

    def step_convolution(self, x):
        window = x.rank == 4 and self.window(x, may_dilate=True)
        if not window or x.shape[self.CHANNELS] > 70:
            return None
        is_depthwise = self.maybe(0.3)
        channels = x.shape[self.CHANNELS] * self.any(1, 1, 2) if is_depthwise else self.any(*SIZES)
        y = self.convolve(x, channels, is_depthwise, *window)
        for op in self.any([], ["Add"], ["Mul", "Add"]):
            y = self.binary(op, y, self.weight(channels, *[1] * (3 - self.CHANNELS)))
        return self.step_activation(y) if self.maybe() else y

    def step_pool(self, x):
        window = x.rank == 4 and self.window(x, may_dilate=False)
        return window and self.pool(x, self.maybe(), *window)

    def step_resize(self, x):
        if x.rank != 4:
            return None
        plane = [size * 2 for size in self.plane(x)]
        return self.resize(x, self.maybe(), self.image(x, x.shape[self.CHANNELS], plane))

    def reduce(self, op, x, axes, keeps):
        sizes = enumerate(x.shape)
        shape = tuple(1 if i in axes else size for i, size in sizes if keeps or i not in axes)
        written = [axis - x.rank * self.maybe() for axis in axes]
        return self.reduction(op, [x, self.ints(written)], shape, keeps)


class Onnx(Graph):
    CHANNELS = 1

    def add(self, op, inputs, shape, **attributes):
        y = Tensor(self.name(), tuple(shape))
        names = [x.name if x else "" for x in inputs]
        self.nodes.append(helper.make_node(op, names, [y.name], **attributes))
        return y

    def constant(self, array):
        return self.add(
            "Constant", [], array.shape, value=numpy_helper.from_array(np.asarray(array))
        )

    def ints(self, values):
        return self.constant(np.array(values, np.int64))

    def reduction(self, op, inputs, shape, keeps):
        return self.add(f"Reduce{op}", inputs, shape, keepdims=int(keeps))

    def transpose(self, x, order):
        return self.add("Transpose", [x], [x.shape[axis] for axis in order], perm=order)

    def slice(self, x, axis, span, shape):
        start, stop, step = span
        return self.add("Slice", [x, *(self.ints([n]) for n in (start, stop, axis, step))], shape)

    def concat(self, parts, axis, shape):
        return self.add("Concat", parts, shape, axis=axis)

    def gather(self, x, indices, axis, shape):
        return self.add("Gather", [x, indices], shape, axis=axis)

    def pad(self, x, pads, reflects, shape):
        mode = "reflect" if reflects else "constant"
        return self.add("Pad", [x, self.ints(np.transpose(pads).ravel())], shape, mode=mode)

    def margins(self, size, dilation, pads):
        totals = [(k - 1) * dilation * pads for k in size]
        return [total // 2 for total in totals] + [total - total // 2 for total in totals]

    def convolve(self, x, channels, is_depthwise, size, stride, dilation, pads, plane):
        depth = 1 if is_depthwise else x.shape[1]
        return self.add(
            "Conv",
            [x, self.weight(channels, depth, *size, fan_in=depth * math.prod(size))],
            self.image(x, channels, plane),
            group=x.shape[1] // depth,
            strides=[stride] * 2,
            dilations=[dilation] * 2,
            pads=self.margins(size, dilation, pads),
        )

    def pool(self, x, is_max, size, stride, dilation, pads, plane):
        return self.add(
            "MaxPool" if is_max else "AveragePool",
            [x],
            self.image(x, x.shape[1], plane),
            kernel_shape=size,
            strides=[stride] * 2,
            pads=self.margins(size, dilation, pads),
        )

    def resize(self, x, is_linear, shape):
        scales = self.constant(np.float32([1, 1, 2, 2]))
        return self.add(
            "Resize", [x, None, scales], shape, mode="linear" if is_linear else "nearest"
        )

    def file(self):
        sizes = enumerate(zip(self.input.shape, self.is_open, strict=True))
        shape = [f"n{axis}" if free else size for axis, (size, free) in sizes]
        inputs = [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)]
        outputs = [
            helper.make_tensor_value_info(y, onnx.TensorProto.FLOAT, None) for y in self.outputs
        ]
        needed = set(self.outputs)
        for node in reversed(self.nodes):
            needed.update(node.input if node.output[0] in needed else ())
        nodes = [node for node in self.nodes if node.output[0] in needed]
        graph = helper.make_graph(nodes, "random", inputs, outputs)
        opsets = [helper.make_opsetid("", 18)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


class TensorFlow(Graph):
    CHANNELS = 3

    def add(self, op, inputs, shape, **attributes):
        spellings = {
            "Add": "AddV2",
            "Div": "RealDiv",
            "Where": "SelectV2",
            "MatMul": "BatchMatMulV2",
        }
        if len(inputs) == 2 and "keep_dims" not in attributes:
            spellings |= {"Max": "Maximum", "Min": "Minimum"}
        y = Tensor(self.name(), tuple(shape))
        types = {} if op == "GatherV2" else {"T": FLOAT}
        names = [x.name for x in inputs]
        self.nodes.append(
            graph_defs.node(y.name, spellings.get(op, op), *names, **types, **attributes)
        )
        return y

    def constant(self, array):
        y = Tensor(self.name(), array.shape)
        self.nodes.append(graph_defs.const(y.name, array, array.dtype.name))
        return y

    def ints(self, values):
        return self.constant(np.array(values, np.int32))

    def reduction(self, op, inputs, shape, keeps):
        return self.add(op, inputs, shape, keep_dims=keeps)

    def transpose(self, x, order):
        return self.add("Transpose", [x, self.ints(order)], [x.shape[axis] for axis in order])

    def slice(self, x, axis, span, shape):
        whole = (1 << axis) - 1
        bounds = [self.ints([*[fill] * axis, n]) for fill, n in zip((0, 0, 1), span, strict=True)]
        return self.add(
            "StridedSlice", [x, *bounds], shape, Index=INT32, begin_mask=whole, end_mask=whole
        )

    def concat(self, parts, axis, shape):
        return self.add("ConcatV2", [*parts, self.ints(axis)], shape, N=len(parts))

    def gather(self, x, indices, axis, shape):
        types = {"Tparams": FLOAT, "Tindices": INT32, "Taxis": INT32}
        return self.add("GatherV2", [x, indices, self.ints(axis)], shape, **types)

    def pad(self, x, pads, reflects, shape):
        if reflects:
            return self.add("MirrorPad", [x, self.ints(pads)], shape, mode="REFLECT")
        return self.add("Pad", [x, self.ints(pads)], shape)

    def convolve(self, x, channels, is_depthwise, size, stride, dilation, pads, plane):
        depth = x.shape[3]
        fan_in = math.prod(size) * (1 if is_depthwise else depth)
        return self.add(
            "DepthwiseConv2dNative" if is_depthwise else "Conv2D",
            [
                x,
                self.weight(
                    *size, depth, channels // depth if is_depthwise else channels, fan_in=fan_in
                ),
            ],
            self.image(x, channels, plane),
            strides=[1, stride, stride, 1],
            dilations=[1, dilation, dilation, 1],
            padding="SAME" if pads else "VALID",
        )

    def window(self, x, may_dilate):
        return super().window(x, may_dilate=False)  # TensorFlow's depthwise kernel ignores it.

    def pool(self, x, is_max, size, stride, dilation, pads, plane):
        return self.add(
            "MaxPool" if is_max else "AvgPool",
            [x],
            self.image(x, x.shape[3], plane),
            ksize=[1, *size, 1],
            strides=[1, stride, stride, 1],
            padding="SAME" if pads else "VALID",
        )

    def resize(self, x, is_linear, shape):
        op = "ResizeBilinear" if is_linear else "ResizeNearestNeighbor"
        return self.add(op, [x, self.ints(shape[1:3])], shape, half_pixel_centers=self.maybe())

    def file(self):
        sizes = zip(self.input.shape, self.is_open, strict=True)
        start = graph_defs.placeholder("x", [-1 if free else size for size, free in sizes])
        return (start + "".join(self.nodes) + "versions { producer: 2000 }").encode()
