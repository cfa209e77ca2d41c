"""A ball bearing in steel and brass, on a tread plate. Add ?metal=0 to see it matte."""

import numpy as np

import manymesh as mm

p = mm.params(metal=True)


def material(color, roughness, **maps):
    if not p.metal:
        return mm.Material(color=color)
    return mm.Material(color=color, metallic=1, roughness=roughness, **maps)


def lathed(*strokes):
    """Turns lines of (radius, height) about the upright axis. Each is smooth within itself."""
    parts, turn = [], np.linspace(0, 2 * np.pi, 129)
    for stroke in map(np.array, strokes):
        outward, upward = np.gradient(stroke, axis=0).T[::-1] * [[1], [-1]]
        positions, normals = (
            np.stack([np.outer(r, np.sin(turn)), np.outer(y, turn**0), np.outer(r, np.cos(turn))])
            for r, y in (stroke.T, (outward, upward))
        )
        at = np.arange(positions[0].size).reshape(positions[0].shape)
        quads = np.dstack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]])
        triangles = quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        mesh = mm.Mesh(positions.reshape(3, -1).T, triangles, normals.reshape(3, -1).T)
        parts.append(mm.Part(mesh))
    return mm.Model(parts)


def ring(inner, outer, low, high, bevel):
    """A ring with rounded edges."""
    angles = np.linspace(0, np.pi / 2, 7)
    centres = [(outer - bevel, low + bevel), (outer - bevel, high - bevel)]
    centres += [(inner + bevel, high - bevel), (inner + bevel, low + bevel)]
    arcs = [
        centre + bevel * np.column_stack([np.sin(angles + turn), -np.cos(angles + turn)])
        for centre, turn in zip(centres, np.arange(4) * np.pi / 2, strict=True)
    ]
    return lathed(*arcs, *([arcs[n - 1][-1], arcs[n][0]] for n in range(4)))


def tread():
    """A normal map of four raised bars."""
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    along, across = (abs(x) - 0.5 + sign * (abs(y) - 0.5) for sign in (1, -1))
    height = 0.03 * np.tanh(4 * (1 - (along / 0.75) ** 2 - (across / 0.16) ** 2).clip(0))
    down, right = np.gradient(height, 2 / 128)
    normals = np.dstack([-right, down, np.ones_like(x)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    return mm.Texture(pixels=np.uint8(normals * 127.5 + 128))


scene = mm.Scene(background="#d8dade", shadows=True, ambient_occlusion=True)
if p.metal:
    scene.light.environment = "studio"
scene.light.sun_direction = (-0.7, 0.8, -0.1)
scene.camera.fov_degrees = 30
scene.camera.look_at((0, 0.05, 0.3), eye=(2, 5.2, 7.6))

steel, turns = material("#dfe3e8", 0.22), np.arange(12) * np.pi / 6
scene.add(ring(2.25, 2.75, 0, 0.8, 0.09), material=steel)
scene.add(ring(0.95, 1.45, 0, 0.8, 0.09), material=steel)
scene.add(ring(1.56, 2.14, 0.3, 0.62, 0.05), material=material("#f5c868", 0.32))
balls = np.column_stack([1.85 * np.sin(turns), np.full(12, 0.56), 1.85 * np.cos(turns)])
scene.add_points(balls, radius=0.39, material=material("#f4f5f7", 0.06))

corners = np.array([(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)]) * 12
plate = mm.Mesh(corners, [(0, 1, 2), (0, 2, 3)], uvs=corners[:, ::2] * 0.8)
scene.add(plate, material=material("#8f969e", 0.5, normal_map=tread()))
