"""Frieze's dtypes go by the names that NumPy or ml_dtypes gives them."""

from functools import cache
from typing import Any

import numpy as np

# Those that NumPy cannot take through DLPack, by their DLDataTypeCode.
DLPACK_NAMES = {
    4: "bfloat16",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
}


@cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "string":
        return np.dtype(object)
    if name in np.sctypeDict:
        return np.dtype(name)
    import ml_dtypes  # Slow to import, and few models need it.

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype
