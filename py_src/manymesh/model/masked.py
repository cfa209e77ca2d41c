"""`np.asarray` drops a mask, which would turn missing values into real ones."""

from typing import Any

import numpy as np


def refuse_masked(name: str, value: Any) -> None:
    # By attribute, since importing numpy.ma would slow start-up.
    if type(value) is not np.ndarray and isinstance(value, np.ndarray):
        mask = getattr(value, "mask", None)
        if mask is not None and mask.any():
            row = np.argwhere(np.atleast_1d(mask))[0, 0]
            raise ValueError(f"{name} row {row} is masked; leave it out, or use .filled(value)")
