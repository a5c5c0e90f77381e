"""What is promised to users is what surface.txt records. As a script, this adds what is new."""

import inspect
import re
from pathlib import Path

import pytest
from servers import frieze_command

ROOT = Path(__file__).resolve().parents[2]
RECORD = Path(__file__).with_name("surface.txt")
# Each declares a name in a public header: a type, an exported function, a field or an enumerator.
DECLARATIONS = (
    r"^ *(?:class|struct|enum class) (?:FRIEZE_API )?(\w+)[^;\n]*\{",
    r"FRIEZE_API [^;({]*?(\w+|operator[^(]+)\(",
    r"^  (?!using|static|const )\w[\w:<>, *]* (\w*[^\W_]) =[^;(]*;",
    r"(?:^  |[{,] )(k[A-Z]\w*|FRIEZE_[A-Z0-9_]+)(?=(?: = \d+)?(?:,| \};|$))",
)
UNPROMISED = (
    r"(?s)//[^\n]*|#[^\n]*| private:.*?\n};|namespace (internal|detail) {.*?}  // namespace"
)


def flags():
    verbs = re.search(r"Subcommands:\n(.*?)\n\n", frieze_command("--help").stdout, re.DOTALL)[1]
    for verb in re.findall(r"^  (\w+)", verbs, re.MULTILINE):
        for spellings in re.findall(
            r"^  (-\S+)", frieze_command(verb, "--help").stdout, re.MULTILINE
        ):
            yield from (f"flag {verb} {flag}" for flag in spellings.split(","))


def headers():
    for header in (ROOT / "include" / "frieze").iterdir():
        text = re.sub(UNPROMISED, "", header.read_text())
        # The typed layer's fields and constants are its own workings.
        for pattern in DECLARATIONS[: 1 if header.name == "typed.h" else None]:
            yield from (
                f"header {header.name} {name}" for name in re.findall(pattern, text, re.MULTILINE)
            )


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
        for member in {*vars(value), *getattr(value, "__dataclass_fields__", ())}:
            if not member.startswith("_") or member in ("__init__", "__call__"):
                yield from described(f"{name}.{member}", getattr(value, member, None))


def python_names():
    import frieze.ray

    for module in (frieze, frieze.graph, frieze.ray):
        for name in module.__all__:
            yield from described(f"{module.__name__}.{name}", getattr(module, name))


def served():
    """The tests of the server hold it to its manual, which names each of these."""
    manual = (ROOT / "docs" / "serving.md").read_text()
    yield from (f"route {route}" for route in re.findall(r"`((?:GET|POST) /\S*)`", manual))
    yield from (f"metric {name}" for name in re.findall(r"`(frieze_\w+)`", manual))


def surface():
    return {*flags(), *headers(), *python_names(), *served()}


def test_the_surface_is_as_recorded():
    pytest.importorskip("ray")
    recorded, offered = set(RECORD.read_text().splitlines()), surface()
    assert not recorded - offered, "these were promised"
    assert not offered - recorded, "if these are meant to be promised, record them"


if __name__ == "__main__":
    lines = surface() | set(RECORD.read_text().splitlines())
    RECORD.write_text("".join(f"{line}\n" for line in sorted(lines)))
