"""Frieze on a Ray cluster. It needs the extra: pip install 'frieze[ray]'.

>>> scored = frieze.ray.predict(ray.data.read_parquet("reviews"), "encoder.onnx")
>>> handle = ray.serve.run(frieze.ray.deployment("encoder.onnx", num_replicas=4))
"""

from importlib.util import find_spec as _find_spec

if _find_spec("ray") is None:
    raise ModuleNotFoundError("frieze.ray needs Ray: pip install 'frieze[ray]'", name="ray")

from frieze.ray._data import Predictor, check, predict
from frieze.ray._serve import deployment

__all__ = ["Predictor", "check", "deployment", "predict"]
