"""Fits some weights of a classifier, such as its last layer's, to new labels.

The archive has an array for each input of the model, and `labels`, with a class for each example.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import frieze
import numpy as np


def refit(
    model: frieze.Model,
    names: Sequence[str],
    examples: Mapping[str, Any],
    labels: Any,
    steps: int = 20,
    rate: float = 0.1,
) -> frieze.Model:
    """Descends the cross-entropy of the model's first output, which is scores."""
    scores = model.outputs[0].name
    weights = frieze.Session(model.select(outputs=names)).run({})
    thawed = model.unfreeze(names)
    forward = frieze.Session(thawed)
    backward = frieze.Session(thawed.gradient(scores, names, seed="error"))

    for step in range(steps):
        found = forward.run({**examples, **weights})[scores]
        chances = np.exp(found - found.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        rows = np.arange(len(labels))
        print(f"step {step}: loss {-np.log(chances[rows, labels]).mean():.4f}")

        chances[rows, labels] -= 1  # The gradient of the loss with respect to the scores.
        slopes = backward.run({**examples, **weights, "error": chances / len(labels)})
        weights = {name: weights[name] - rate * slopes[f"grad/{name}"] for name in names}
    return thawed.freeze(weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument("weights", nargs="+")
    parser.add_argument("--save", type=Path, help="where to write the refitted model")
    args = parser.parse_args()

    examples = dict(np.load(args.archive))
    labels = examples.pop("labels")
    refitted = refit(frieze.load(args.model), args.weights, examples, labels)
    if args.save:
        refitted.save(args.save)


if __name__ == "__main__":
    main()
