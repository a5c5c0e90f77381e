"""What is promised to users is what surface.txt records. As a script, this adds what is new."""

import enum
import importlib.util
import inspect
import json
import re
import tempfile
from pathlib import Path

import frieze
import numpy as np
import pytest
from graph_defs import placeholder
from graphs import ADD, HALVED, LOOP, proto
from servers import Server, frieze_command, publish

ROOT = Path(__file__).resolve().parents[2]
RECORD = Path(__file__).with_name("surface.txt")

# ---- The headers.

# Each declares a name: a type, an alias, a constant, a function, a field or an enumerator.
DECLARATIONS = (
    r"^ *(?:class|struct|enum class) (?:FRIEZE_API )?(\w+)[^;\n]*\{",
    r"^using (\w+) =",
    r"^inline constexpr \S+ (\w+)",
    r"FRIEZE_API [^;({]*?(\w+|operator[^(]+)\(",
    r"^ {0,2}(?!return|explicit)\w[\w:<>,.&* ]* (operator(?:\(\)|[^\w(]+)|\w+)\([^;{]*\{",
    r"^  (?!using|static|const |return|class|struct)\w[\w:<>, *]*(?:\(.*\)>)? (\w+)(?: =[^;(]*)?;",
    r"(?:^  |[{,] )(k[A-Z]\w*|FRIEZE_[A-Z0-9_]+)(?=(?: = \d+)?(?:,| \};| *$))",
)
UNPROMISED = (
    r"(?s)//[^\n]*|#(?:\\\n|[^\n])*| private:.*?\n};|namespace internal {.*?}  // namespace"
)


def headers():
    for header in (ROOT / "include" / "frieze").iterdir():
        text = re.sub(UNPROMISED, "", header.read_text())
        # Beyond its types and functions, the typed layer has only its own workings.
        for pattern in DECLARATIONS[: 5 if header.name == "typed.h" else None]:
            for name in re.findall(pattern, text, re.MULTILINE):
                yield f"header {header.name} {name}"


# ---- Python.

MODULES = [
    "frieze",
    "frieze.backend",
    "frieze.graph",
    "frieze.onnxruntime",
    "frieze.onnxruntime.capi.onnxruntime_inference_collection",
    "frieze.onnxruntime.capi.onnxruntime_pybind11_state",
    "frieze.onnxruntime.transformers.io_binding_helper",
    "frieze.ray",
]
HAS_RAY = importlib.util.find_spec("ray") is not None
# Users are given these, or make them with no arguments. Their constructors are not recorded.
NO_ARGUMENTS = {
    *("Expr", "Model", "PreparedModel", "Report"),
    *("ModelMetadata", "NodeArg", "OrtValue", "RunOptions", "SessionOptions"),
}


def modules():
    return [importlib.import_module(name) for name in MODULES if HAS_RAY or name != "frieze.ray"]


def members(cls):
    if issubclass(cls, enum.Enum):
        return set(cls.__members__)
    names = {*vars(cls), *inspect.get_annotations(cls), *getattr(cls, "__dataclass_fields__", ())}
    special = {"__call__"} if cls.__name__ in NO_ARGUMENTS else {"__call__", "__init__"}
    return {name for name in names if not name.startswith("_") or name in special}


def described(name, value):
    """A line for the name, and one for each parameter, so that more can be added."""
    yield f"python {name}"
    if inspect.isfunction(value):
        for place, parameter in enumerate(inspect.signature(value).parameters.values()):
            # Ray adds a private parameter to the methods of a class that it has made an actor of.
            if parameter.name != "self" and not parameter.name.startswith("_"):
                where = "" if parameter.kind >= parameter.KEYWORD_ONLY else f" at {place}"
                yield f"python {name}({parameter.name}{where})"
    elif inspect.isclass(value):
        for member in members(value):
            yield from described(f"{name}.{member}", getattr(value, member, None))


def python_names():
    seen = set()
    for module in modules():
        for name in module.__all__:
            value = getattr(module, name)
            # What several modules offer is described under the first.
            yield from described(f"{module.__name__}.{name}", None if value in seen else value)
            seen.add(value)


# ---- The program.

MODELS = {
    "add": ADD,
    "halved": HALVED,
    "loop": LOOP,
    "three": "g (float[3] a, float[3] b) => (float[3] sum) {sum = Add(a, b)}",
    "longer": "g (float[N] a, float[N] b) => (float[?] sum) {sum = Concat <axis = 0> (a, b)}",
    "lookup": "g (int64[N] ids) => (float[N] y) <float[2] t = {1, 2}> {y = Gather(t, ids)}",
    "found": "g (float[N] x) => (int64[1, ?] y) {y = NonZero(x)}",
    "listed": "g (float[N] x) => (seq(float[N]) y) {y = SequenceConstruct(x)}",
    "lacking": "g (float[N] x) => (float[N] y) {y = my.Op(x)}",
    "misdeclared": "g (float[2] x) => (float[3] y) {y = Relu(x)}",
    "misnamed": "g (float[N] x) => (float[N] y) {y = Concat <axis = 0> (x, x)}",
    "forced": "g (float[N] x, float[2, 2] w) => (float[2] y) {y = MatMul(x, w)}",
}
SAVED_MODEL = f"""meta_graphs {{
  meta_info_def {{ tags: 'serve' }}
  graph_def {{ {placeholder("x", [1])} }}
  signature_def {{ key: 'serving_default' value {{
    inputs {{ key: 'x' value {{ name: 'x:0' }} }} outputs {{ key: 'y' value {{ name: 'x:0' }} }}
  }} }}
}}"""
# Between them, they print every key, and every code but the rare ones.
CALLS = [
    "inspect saved",
    "inspect lacking",
    "inspect halved --node large",
    "check halved --all --cost --accepts H>0",
    "check halved --set H=3",
    "check lookup",
    "check found",
    "check lacking",
    "check misdeclared",
    "check misnamed",
    "check forced",
    "check absent",
    "diff add three",
    "diff add longer",
    "diff found lacking",
    "run add -i a=[1] -i b=[2] --expect zero.npz",
    "run add -i a=[1] -i b=[2]",
    "run listed -i x=[1]",
    "run lookup -i ids=[2]",
    "run loop -i trips=1000000000000 -i x=0 --timeout 1ms",
    "run add --random --set N=1000000 --memory-limit 1K",
    "grad add --random --of sum --wrt product",
    "bench add --random --runs 1 --profile",
    "ops",
]
# No call is sure to give these, so they are looked for in the source.
RARE_CODES = ("internal", "unknown")
# The keys of these objects come from the model.
OPEN_OBJECTS = ("example", "metadata", "ops")


def flags():
    verbs = re.search(r"Subcommands:\n(.*?)\n\n", frieze_command("--help").stdout, re.DOTALL)[1]
    for verb in re.findall(r"^  (\w+)", verbs, re.MULTILINE):
        usage = frieze_command(verb, "--help").stdout
        for spellings in re.findall(r"^  (-\S+)", usage, re.MULTILINE):
            yield from (f"flag {verb} {flag}" for flag in spellings.split(","))


def keys(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, path)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield path + key
            if not (key in OPEN_OBJECTS and isinstance(member, dict)):
                yield from keys(member, f"{path}{key}.")


def printed(folder):
    for name, graph in MODELS.items():
        (folder / name).write_bytes(proto(graph).SerializeToString())
    (folder / "saved").mkdir()
    (folder / "saved" / "saved_model.pbtxt").write_text(SAVED_MODEL)
    np.savez(folder / "zero.npz", sum=np.float32([0]))
    for call in CALLS:
        verb, *words = call.split()
        arguments = [folder / word if (folder / word).exists() else word for word in words]
        reply = json.loads(frieze_command(verb, *arguments, "--json").stdout)
        yield from (f"key {verb} {path}" for path in keys(reply))
        for listing in ("diagnostics", "differences"):
            yield from (f"code {listing} {each['code']}" for each in reply.get(listing, ()))
    source = "".join(file.read_text() for file in (ROOT / "cli").glob("*.cc"))
    yield from (f"code diagnostics {code}" for code in RARE_CODES if f'"{code}"' in source)


# ---- The server.

TENSORS = [{"name": name, "datatype": "FP32", "shape": [1], "data": [1]} for name in "ab"]
# Those with a body take POST. The last leaves no model.
ROUTES = {
    "/metrics": None,
    "/v1/models/NAME": None,
    "/v1/models/NAME/metadata": None,
    "/v1/models/NAME:predict": {"inputs": {"a": [1], "b": [1]}},
    "/v1/models/NAME/versions/1": None,
    "/v1/models/NAME/versions/1/metadata": None,
    "/v1/models/NAME/versions/1:predict": {"instances": [{"a": 1, "b": 1}]},
    "/v2": None,
    "/v2/health/live": None,
    "/v2/health/ready": None,
    "/v2/models/stats": None,
    **{
        f"/v2/models/NAME{version}{end}": {"inputs": TENSORS} if end == "/infer" else None
        for version in ("", "/versions/1")
        for end in ("", "/config", "/infer", "/ready", "/stats")
    },
    "/v2/repository/index": {},
    "/v2/repository/models/NAME/load": {},
    "/v2/repository/models/NAME/unload": {},
}


def served(folder):
    """Of each reply, the outermost keys. Those within are the protocol's, or `check`'s."""
    publish(folder / "models" / "NAME" / "1", ADD)
    with Server(folder / "models") as server:
        for name in re.findall(r"^# TYPE (\w+)", server.ask("/metrics")[1], re.MULTILINE):
            yield f"metric {name}"
        for path, body in ROUTES.items():
            status, reply = server.ask(path, body)
            assert status == 200, (path, reply)
            yield f"route {'GET' if body is None else 'POST'} {path}"
            route = path.replace("/versions/1", "")
            yield from (f"key {route} {key}" for key in keys(reply) if "." not in key)


def surface(folder):
    return {*headers(), *python_names(), *flags(), *printed(folder), *served(folder)}


def test_the_surface_is_as_recorded(tmp_path):
    lines = RECORD.read_text().splitlines()
    recorded = {line for line in lines if HAS_RAY or not line.startswith("python frieze.ray.")}
    offered = surface(tmp_path)
    assert not recorded - offered, "these were promised"
    assert not offered - recorded, "if these are meant to be promised, record them"


def test_a_module_shows_only_what_it_promises():
    for module in modules():
        shown = {name for name in vars(module) if not name.startswith("_")}
        for name in shown - set(module.__all__):
            assert getattr(module, name).__name__ == f"{module.__name__}.{name}"


@pytest.mark.parametrize("cls", [frieze.Model, frieze.Report, frieze.graph.Expr])
def test_what_only_frieze_can_make_says_so(cls):
    with pytest.raises(TypeError, match="is made by"):
        cls()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lines = surface(Path(scratch)) | set(RECORD.read_text().splitlines())
    RECORD.write_text("".join(f"{line}\n" for line in sorted(lines)))
