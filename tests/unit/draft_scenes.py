"""Heavy scenes of every kind, for the tests of drafts. Each takes a scene and a count."""

import numpy as np

import manymesh as mm
from manymesh.resources import data_dir


def box(size=1):
    face = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)]) / 2
    faces = [np.roll(face * (side, 1, side), axis, 1) for axis in range(3) for side in (1, -1)]
    triangles = np.array([(0, 1, 2), (0, 2, 3)]) + 4 * np.arange(6)[:, None, None]
    return mm.Mesh(np.concatenate(faces) * size, triangles.reshape(-1, 3))


def _random(count, columns=3, seed=1):
    return np.random.default_rng(seed).random((count, columns), np.float32)


def _ground(count):
    """Positions on hills, and colours that follow them, with some noise."""
    x, z, noise = (_random(count) * 2 - 1).T
    y = 0.15 * np.sin(4 * x) * np.cos(3 * z) + 0.04 * np.sin(11 * x + 7 * z)
    color = np.column_stack([0.5 + 2 * y, 0.55 + 0.3 * np.sin(9 * z), 0.4 + 0.3 * np.cos(7 * x)])
    return np.column_stack([x, y, z]), (color + 0.06 * noise[:, None]).clip(0, 1)


def _cloud(count):
    xyz = _random(count) * 2 - 1
    return xyz, (0.5 + 0.4 * xyz + 0.1 * (_random(count, seed=2) - 0.5))


def hills(side):
    """A mesh of about twice the square of `side` triangles."""
    x, z = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j].reshape(2, -1)
    corner = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).ravel()
    faces = corner[:, None, None] + np.array([(0, 1, side), (1, side + 1, side)])
    positions = np.column_stack([x, 0.2 * np.sin(4 * x) * np.cos(3 * z), z])
    return mm.Mesh(positions, faces.reshape(-1, 3))


def terrain(scene, count):
    xyz, color = _ground(count)
    return scene.add_points(xyz, color=color)


def blob(scene, count):
    xyz = np.random.default_rng(1).normal(0, 0.35, (count, 3)).astype(np.float32)
    return scene.add_points(xyz, color=(0.5 + xyz / 2).clip(0, 1), size_px=1.5)


def plot(scene, count):
    xyz = _random(count) * 2 - 1
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 3))
    return scene.add_points(xyz * (1, 1, 0), color=_random(count, seed=3))


def boxes(scene, count):
    xyz, color = _cloud(count)
    return scene.add(box(), position=xyz, scale=0.5 / count ** (1 / 3), color=color)


def confetti(scene, count):
    xyz, size = _cloud(count)[0], 0.5 / count ** (1 / 3)
    return scene.add(box(), position=xyz, scale=size, color=_random(count, seed=3))


def block(scene, count):
    side = round(count ** (1 / 3))
    xyz = (np.indices((side,) * 3).reshape(3, -1).T + 0.5) * 1.6 / side - 0.8
    return scene.add(box(), position=xyz, scale=1.6 / side, color=0.5 + xyz / 2)


def spheres(scene, count):
    xyz, color = _cloud(count)
    return scene.add_points(xyz, radius=0.3 / count ** (1 / 3), color=color)


def glass(scene, count):
    xyz, color = _cloud(count)
    return scene.add_points(xyz, color=np.column_stack([color, np.full(count, 0.2)]))


def many_meshes(scene, count):
    (xyz, color), meshes = _cloud(count), [box(), box((1, 2, 0.5)), box((2, 1, 0.5))]
    which, size = np.arange(count) % 3, 0.5 / count ** (1 / 3)
    return scene.add(meshes, mesh=which, position=xyz, scale=size, color=color)


def mirrored(scene, count):
    (xyz, color), signs = _cloud(count), np.where(_random(count, seed=4) < 0.3, -1, 1)
    return scene.add(box(), position=xyz, scale=signs * 0.5 / count ** (1 / 3), color=color)


def lines(scene, count):
    turn = np.linspace(0, 1, count // 8)
    radius = np.linspace(0.3, 1, 8)[:, None]
    paths = np.stack(
        np.broadcast_arrays(radius * np.cos(20 * turn), turn - 0.5, radius * np.sin(20 * turn)), -1
    )
    return scene.add_lines(paths, color=_random(8))


def keyframes(scene, count):
    points = terrain(scene, count)
    xyz = _ground(count)[0]
    points.animate(position=np.stack([xyz, xyz * (1, -1, 0.6)]), fps=0.5)
    return points


def rewritten(scene, count):
    points, xyz = terrain(scene, count), _ground(count)[0]

    @scene.on_frame
    def move(t, dt):
        points.position = xyz * np.array([1, np.cos(t), 1], np.float32)

    return points


def filtered(scene, count):
    xyz = _ground(count)[0]
    points = scene.add_points(xyz, data={"height": xyz[:, 1]}, tooltip=False)
    points.color_by("height")
    points.filter({"height": (0.0, 1.0)})
    return points


def one_mesh(scene, count):
    return scene.add(hills(round((count / 2) ** 0.5)), color="tan", lod=False)


def one_cloud(scene, count):
    from manymesh.model.shapes import Points

    xyz, color = _ground(count)
    return scene.add(mm.Model([mm.Part(Points(xyz, np.column_stack([color, np.ones(count)])))]))


def many_sets(scene, count):
    xyz, color = _cloud(count)
    for some in np.array_split(np.arange(count), 40):
        last = scene.add(box(), position=xyz[some], scale=0.03, color=color[some])
    return last


def shadowed(scene, count):
    scene.shadows = scene.bloom = True
    scene.add(box((4, 0.1, 4)), position=(0, -1.2, 0))
    return boxes(scene, count)


def fleet(scene, count):
    (xyz, color), arm = _ground(count // 20), mm.load(data_dir("assets") / "fleet/arm.urdf")
    arms = scene.add(arm, position=xyz, direction=(0, 1, 0), scale=0.4, color=color, lod=False)
    arms.animate(joints=[_random(len(xyz), 5, seed) * (6, 1, 2, 1, 0) for seed in (1, 2)], fps=1)
    return arms


KINDS = (
    *(terrain, blob, plot, boxes, confetti, block, spheres, glass, many_meshes, mirrored, lines),
    *(keyframes, rewritten, filtered, one_mesh, one_cloud, many_sets, shadowed, fleet),
)


def build(kind, count):
    scene = mm.Scene()
    scene.camera.look_at((0, 0, 0), eye=(2.2, 1.7, 2.6))
    return scene, kind(scene, count)
