"""A store of a renderer's own, whose instances stand for others."""

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.feed import Cells, Columns
from manymesh.scene.sets.store import Store


class NumberedStore(Store):
    """Its column `serial` says what hooks, the draw limit and picks know each instance by."""

    def __init__(self, number: int, first_columns: Columns) -> None:
        super().__init__(number, {"serial": np.zeros(0, np.int64), **first_columns})

    def serials(self, cells: Cells) -> Array:
        return self.read("serial", cells)
