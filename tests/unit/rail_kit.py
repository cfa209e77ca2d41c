"""Small models and helpers that the rail tests share."""

import numpy as np

import manymesh as mm
from manymesh import rail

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


def assert_same_matrices(got, expected):
    """The same matrices, in any order."""
    got, expected = np.reshape(got, (-1, 16)), np.reshape(expected, (-1, 16))
    assert len(got) == len(expected)
    gaps = np.abs(got[:, None] - expected).max(axis=2)
    assert gaps.min(axis=0).max() < 1e-7
    assert gaps.min(axis=1).max() < 1e-7
