"""Small models and helpers that the rail tests share."""

import numpy as np

import manymesh as mm
from manymesh import rail
from manymesh.model.transform import affine
from manymesh.scene.scene import contents_of
from manymesh.scene.sets.fields import DEFAULTS

PAINT = mm.Material("paint")


def triangle(x=0.0):
    return mm.Mesh([(x, 0, 0), (x + 0.5, 0, 0), (x, 1, 0.5)], [(0, 1, 2)])


def model(*groups, x=0.0, material=PAINT):
    return mm.Model([mm.Part(triangle(x), material, group) for group in groups], "kit")


def oval(scene, styles=(), straight=200, radius=60):
    """A closed loop that climbs along one side and falls along the other."""
    pieces = [
        rail.Line(straight, rise=0.03 * straight),
        rail.Arc(radius, 180, rise=2),
        rail.Line(straight, rise=-0.03 * straight),
        rail.Arc(radius, 180, rise=-2),
    ]
    return rail.Track(scene, pieces, styles)


def translation(x, y, z):
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def rotation(axis, angle):
    first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    matrix = np.eye(4)
    matrix[first, first] = matrix[second, second] = np.cos(angle)
    matrix[second, first], matrix[first, second] = np.sin(angle), -np.sin(angle)
    return matrix


class RecordingScene(mm.Scene):
    """Keeps what is queued, with placements expanded, by group name."""

    def forget(self):
        self.matrices, self.fields, self.skipped, self.draw_count = {}, {}, {}, 0

    def __init__(self):
        super().__init__()
        self.forget()

    def draw(self, model, *, matrix, **fields):
        super().draw(model, matrix=matrix, **fields)
        self.draw_count += 1
        for part in model.parts:
            placements = np.eye(4)[None] if part.placements is None else part.placements
            copies = (np.asarray(matrix)[:, None] @ placements).reshape(-1, 4, 4)
            self.matrices.setdefault(part.group, []).extend(copies)
            self.fields[part.group] = fields

    def skip(self, name, reason, detail=""):
        super().skip(name, reason, detail)
        self.skipped[name] = reason


def queued_values(scene):
    """By group, a row for each copy that shows: its matrix, colour and light."""
    found = {}
    for call in contents_of(scene).queued:
        columns = {**DEFAULTS, **call.columns}
        visible, color, light = (
            np.broadcast_to(columns[name], (call.count, *columns[name].shape[1:]))
            for name in ("visible", "color", "light")
        )
        matrix = affine(columns["linear"], columns["position"])
        for part in call.model.parts:
            for placement in [np.eye(4)] if part.placements is None else part.placements:
                rows = np.hstack([(matrix @ placement).reshape(-1, 16), color, light])
                found.setdefault(part.group, []).extend(rows[visible])
    return found


def assert_same_matrices(got, expected):
    assert_same_rows(np.reshape(got, (-1, 16)), np.reshape(expected, (-1, 16)), 1e-7)


def assert_same_rows(got, expected, within):
    """In any order."""
    got, expected = np.asarray(got), np.asarray(expected)
    assert len(got) == len(expected)
    gaps = np.abs(got[:, None] - expected).max(axis=2)
    assert gaps.min(axis=0).max() < within
    assert gaps.min(axis=1).max() < within
