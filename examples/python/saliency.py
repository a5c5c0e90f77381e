"""Draws how much each pixel of a picture matters to the class that a classifier picks.

The model is an ONNX export of the usual kind: it takes float32[N, 3, H, W], normalised as for
ImageNet, and gives scores. This needs Pillow.
"""

import argparse
from pathlib import Path

import frieze
import numpy as np
from numpy.typing import NDArray

MEAN = np.array([0.485, 0.456, 0.406])
DEVIATION = np.array([0.229, 0.224, 0.225])


def saliency(model: frieze.Model, pixels: NDArray[np.uint8]) -> tuple[int, NDArray[np.uint8]]:
    """The class of a picture of [H, W, 3], and a grey picture of [H, W]."""
    image, scores = model.inputs[0].name, model.outputs[0].name
    feed = {image: ((pixels / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)[None].astype(np.float32)}
    found = frieze.Session(model).run(feed)[scores]

    # The seed picks one score out of the sum.
    feed["pick"] = (found == found.max()).astype(np.float32)
    gradient = frieze.Session(model.gradient(scores, [image], seed="pick")).run(feed)
    strength = np.abs(gradient[f"grad/{image}"][0]).max(axis=0)
    grey = np.clip(255 * strength / np.percentile(strength, 99), 0, 255)
    return int(found.argmax()), grey.astype(np.uint8)


def main() -> None:
    from PIL import Image

    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "picture", "result"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()

    pixels = np.asarray(Image.open(args.picture).convert("RGB").resize((224, 224)))
    label, grey = saliency(frieze.load(args.model), pixels)
    Image.fromarray(grey).save(args.result)
    print(f"class {label}; wrote {args.result}")


if __name__ == "__main__":
    main()
