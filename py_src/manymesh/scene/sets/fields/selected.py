"""The field that says which instances the user has selected."""

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.fields.field import Format
from manymesh.scene.sets.fields.shown import Visible


class Selected(Visible):
    name, default, input = "selected", np.zeros(1, bool), "mm_selected"
    format = Format("u1", 4)  # A record is made of whole words.

    def pack(self, rows: Array) -> Array:
        return rows.astype(np.uint32).view(np.uint8).reshape(-1, 4)
