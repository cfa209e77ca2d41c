"""What the shader poses must look like a still scene that was placed by hand."""

import inspect
import textwrap

import numpy as np
import pytest

from manymesh.testing.pictures import pixels

# Scenes are built and drawn inside one page, so that each costs a frame and not a start-up.
HARNESS = """
import builtins
import numpy as np, manymesh as mm
from manymesh.gallery.shapes import column
from manymesh.resources import data_dir

scene = mm.Scene(background="#000020", shadows=True, msaa=0)
BOX, FIGURE = column(), mm.load(data_dir("assets") / "crowd/figure.glb")
ROW = np.outer(np.arange(4) * 1.5 - 2.25, (1, 0, 0))

def about_z(degrees):
    half = np.radians(np.array(degrees, float)) / 2
    return np.stack([0 * half, 0 * half, np.sin(half), np.cos(half)], axis=-1)

def show(source, arguments, instancing, shadows):
    while scene.sets:
        scene.remove(scene.sets[-1])
    while scene.cuts:
        scene.remove(scene.cuts[-1])
    scene.camera.look_at((0, 1, 0), eye=(0, 2.5, 5))
    scene.seek(0)
    mm.page.renderer.instancing, scene.shadows = instancing, shadows
    # It holds all that moves, so that the shadow map covers the same space either way.
    scene.add(BOX, position=(0, -0.1, 0), scale=(30, 0.1, 30))
    exec(source, globals())
    queued[:] = [build(*arguments)]

queued = [None]
scene.on_frame(lambda t, dt: queued[0] and queued[0](t))
builtins.show, builtins.seek = show, scene.seek
"""

# What the scene functions below find in the page.
mm = scene = BOX = FIGURE = ROW = about_z = None


@pytest.fixture(scope="module")
def picture(module_pages):
    page = module_pages.script(HARNESS, size=(240, 140))

    def draw(build, *arguments, t=0.0, instancing=True, shadows=True):
        source = textwrap.dedent(inspect.getsource(build))
        page.python(f"show(*{(source, arguments, instancing, shadows)!r})")
        page.step(0)
        page.python(f"seek({t})")
        page.step(0)
        return pixels(page.screenshot()).astype(int)

    return draw


def unlike(one, other):
    return int((abs(one - other).max(axis=2) > 8).sum())


def assert_alike(picture, build, *arguments, t):
    still = picture(build, False, *arguments)
    assert unlike(picture(build, True, *arguments), still) > 150, "it must have moved by t"
    assert unlike(picture(build, True, *arguments, t=t), still) <= 12
    assert unlike(picture(build, True, *arguments, t=t, instancing=False), still) <= 12


@pytest.mark.parametrize("kind", ["one mesh", "many meshes", "matrices", "glass", "spheres"])
def test_keyframes(picture, kind):
    def build(moves, kind):
        alpha = 0.5 if kind == "glass" else 1
        keys = {
            "position": [ROW, np.add(ROW, (0, 1, 0)), np.add(ROW[::-1], (0, 1, -2))],
            "color": [(1, 1, 1, 1), (1, 0, 0, alpha), (0, 0, 1, alpha)],
            "scale": [np.ones((4, 1)), [[0.2], [0.4], [0.6], [0.8]], 1.0],
            "rotation": about_z([0, 20, 260]),
        }
        now = {
            "position": 0.75 * ROW + 0.25 * ROW[::-1] + (0, 1, -0.5),
            "color": (0.75, 0, 0.25, alpha),
            "scale": [[0.4], [0.55], [0.7], [0.85]],
            "rotation": about_z(-10),
        }
        six = np.zeros((6, 3))
        if kind == "spheres":
            copies = scene.add_points(six, radius=1)
        elif kind == "matrices":
            copies = scene.add(BOX, matrix=np.tile(np.eye(4), (6, 1, 1)))
        elif kind == "many meshes":
            copies = scene.add([BOX, FIGURE], mesh=[0, 1, 0, 1, 0, 1], position=six)
        else:
            copies = scene.add(BOX, position=six)
        copies.remove(copies.ids[[0, 3]])
        if moves:
            copies.animate(**keys, times=[0, 1, 3])
        else:
            copies.update(copies.ids, **now)
        copies.update(copies.append(position=(0, 0, 1.5)), scale=0.3)

    assert_alike(picture, build, kind, t=4.5)


@pytest.mark.parametrize("alpha", [1, 0.5])
def test_keyframes_of_ends_vectors_directions_and_gaps(picture, alpha):
    def build(moves, alpha):
        def add(make, still, color, **keyframes):
            """The time is a quarter of the way from the first keyframe to the second."""
            color = (*color, alpha)
            if moves:
                made = make(**still, **{n: each[1] for n, each in keyframes.items()}, color=color)
                made.animate(**keyframes, times=[0, 4])
                return
            now = {n: 0.75 * np.array(a) + 0.25 * np.array(b) for n, (a, b) in keyframes.items()}
            make(**still, **now, color=color)

        up, far = np.array([0, 1.0, 0]), np.array([0, 0, -2.0])
        rods = scene.add_segments
        add(rods, {"end": ROW + 2.5 * up, "radius": 0.1}, (1, 0, 0), start=[ROW + up, far - ROW])
        add(
            rods,
            {"start": (0, 0.3, 2)},
            (1, 1, 0),
            end=[(0, 0.3, 1), (0, 0.3, -5)],
            radius=[0.1, 0.5],
        )
        add(rods, {"radius": 0.05}, (1, 0, 1), start=[ROW, -ROW], end=[3 * up + far, up])
        add(scene.add_arrows, {"position": ROW - far / 2}, (0, 1, 0), vector=[2 * up, -2 * up])
        beams = scene.add(BOX, position=(2, 1, 1), scale=(0.2, 0.4, 1.5), color=(0, 1, 1, alpha))
        if moves:
            beams.animate(direction=[(1, 0, 0), (0, 3, 0)], times=[0, 4])
            place = np.array([ROW + up] * 3)
            place[0, 0] = place[1:, 1] = place[2, 2] = np.nan
            balls = scene.add_points(ROW, radius=0.3, color=(1, 1, 1, alpha))
            balls.animate(position=place, visible=[True, [1, 1, 1, 0], False], times=[0, 0.5, 4])
        else:
            beams.direction = np.cos(np.pi / 8), np.sin(np.pi / 8), 0
            scene.add_points(ROW[[0, 2]] + up, radius=0.3, color=(1, 1, 1, alpha))

    assert_alike(picture, build, alpha, t=1)


@pytest.mark.parametrize("glass", [False, True])
def test_clips(picture, glass):
    def build(moves, glass):
        model = FIGURE.with_material(alpha_mode="blend", double_sided=True) if glass else FIGURE
        model = mm.Model(model.parts[2:]) if glass else model
        clips, phase, speed = [1, 2, -1, 4], np.array([0.1, 0.4, 0, 7]), np.array([1, -2, 1, 0.5])
        if moves:
            scene.add(model, position=ROW, scale=1.3, clip=clips, phase=phase, speed=speed)
            return
        for place, clip, second in zip(ROW, clips, phase + speed * 1.3, strict=True):
            parts = []
            for part in model.parts:
                mesh = part.skinned
                matrices, _ = mesh.clips.split(mesh.clips.baked[clip + 1].row(second))
                pose = matrices[mesh.joints][..., :3]
                linear = np.einsum("vk,vkij->vij", mesh.weights, pose)
                normals = np.einsum("vji,vj->vi", np.linalg.inv(linear), mesh.normals)
                posed = mm.Mesh(mesh.posed(clip + 1, second), mesh.indices, normals)
                parts.append(mm.Part(posed, part.material))
            scene.add(mm.Model(parts), position=place, scale=1.3)

    assert_alike(picture, build, glass, t=1.3)


@pytest.mark.parametrize("far", [0, 9e6])
def test_a_fleet_on_every_kind_of_track(picture, far):
    def build(moves, far):
        from manymesh import rail

        def box(x, size, **material):
            mesh = mm.Mesh((BOX.positions * size) + np.array([x, 0, 0]), BOX.indices)
            return mm.Model([mm.Part(mesh, mm.Material(**material))])

        vane = rail.Keyframes([0, 3], rotation=about_z([0, 170]), pivot=(0, 1.2, 0))
        lift = rail.Keyframes([0, 7], position=[(0, 1, 0), (0, 2, 0)], driver="distance")
        parts = [
            rail.CarPart(box(0, (1, 1, 2.5)), livery=True),
            rail.CarPart(
                box(0.6, 0.5), placements=np.diag([-1, 2, 1, 1]), condition="doors_opened"
            ),
            rail.CarPart(box(0.6, (0.2, 1, 0.8)), motion=rail.Door(1, 0.2, "plug_slow")),
            rail.CarPart(box(0, (0.2, 2, 0.2)), at=[(0, 0, -1), (0, 0, 1)], motion=vane),
            rail.CarPart(box(0, 0.6, color="#00ffff80", alpha_mode="blend"), motion=lift),
        ]
        wheel = rail.CarPart(box(0, (2, 0.6, 0.1), color="yellow"), motion=rail.Wheel(0.3))
        car = rail.Car(parts, 3, bogies=(-1.2, 0.8), bogie_parts=wheel)
        short = rail.Car(parts[:3], 2.6, bogies=(0.3, 0.3), bogie_parts=wheel)
        ring = rail.Track(
            scene, [rail.Arc(4, 180, rise=1), rail.Arc(4, 180, rise=-1)], start=(far - 9, 0, 0)
        )
        stub = rail.Track(scene, [rail.Line(1, rise=0.3), rail.Arc(2, -70)], start=(far + 7, 0, -1))
        fleet = rail.Trains(
            scene,
            [ring, stub],
            [[car.turned(), short, car]] * 2,
            color=["red", "green"],
            shader_motion=moves,
        )
        scene.camera.look_at((far, 0, 0), eye=(far + 1, 7, 9))
        state = {
            "doors": [(0.4, 0), (0, 0)],
            "opening": False,
            "light": np.arange(12).reshape(6, 2) + 4,
        }
        return lambda t: fleet.draw([54.3, 6], time=1 + t, **state) if not moves or t else None

    still = picture(build, False, far, t=1, shadows=not far)
    assert unlike(picture(build, True, far, shadows=not far), still) > 1500
    assert unlike(picture(build, True, far, t=1, shadows=not far), still) <= 12


@pytest.mark.parametrize("kind", ["keyframes", "glass", "assigned far away", "cut"])
def test_a_surface_is_shaded_and_casts_shadows_as_a_mesh_of_its_shape_does(picture, kind):
    def build(moves, kind):
        z, x = np.mgrid[-1:1:12j, -3:3:24j].reshape(2, -1)
        at = np.arange(12 * 24).reshape(12, 24)[:-1, :-1].ravel()
        faces = np.column_stack([at, at + 24, at + 1, at + 1, at + 24, at + 25]).reshape(-1, 3)
        flat, waves = (np.column_stack([x, 1 + k * np.sin(2 * x + z), z]) for k in (0, 0.8))
        half, color = (flat + waves) / 2, (1, 0.8, 0.2, 0.6 if kind == "glass" else 1)
        far = np.array([5e6, 0, 4e6]) * (kind == "assigned far away")
        if kind == "cut":
            scene.cut((1, 0, 0), (1, 0.3, 0))
        if not moves:
            scene.add(mm.Mesh(half, faces), material=mm.Material(double_sided=True), color=color)
            return None
        sheet = scene.add_surface(flat, faces, color=color, position=-far)
        if far.any():
            return lambda t: setattr(sheet, "vertices", (half if t else flat) + far)
        return sheet.animate(vertices=[flat, waves], times=[0, 2])

    assert_alike(picture, build, kind, t=1)


@pytest.mark.parametrize(("glass", "degrees"), [(False, 150), (True, -70)])
def test_morph_targets_and_a_fade(picture, glass, degrees):
    def build(moves, glass, degrees):
        from manymesh.model.clips import Clip, Clips, Morphs, SkinnedMesh
        from manymesh.model.rotations import turn_matrix

        box, color = mm.Mesh(BOX.positions, BOX.indices, BOX.normals), (1, 1, 1, 1 - glass / 2)
        rows, (x, y, _), axis = (
            np.arange(len(box.positions)),
            box.positions.T,
            np.array([1, 2, 2]) / 3,
        )
        lean, swell = np.outer(y, (1, 0, 0)), np.outer(x * y, (1, 0, 0))
        turn = np.outer(x, (0, 2, 0))
        if not moves:  # Halfway from the first clip, at its middle, to the second.
            half = turn_matrix(axis, np.radians(degrees / 2)).T
            positions = (box.positions + lean / 4 + swell) @ half + axis / 2
            mesh = mm.Mesh(positions, box.indices, (box.normals + turn) @ half)
            scene.add(mesh, position=ROW, color=color)
            return None
        poses = np.eye(3, 4, dtype=np.float32)[None, None].repeat(2, axis=0)
        turned, times, weights = poses.copy(), np.array([0, 2.0]), np.zeros((3, 2, 6), np.float32)
        turned[:] = np.column_stack([turn_matrix(axis, np.radians(degrees)), axis])
        weights[1, 1, 1], weights[2, :, 5] = 1, 2
        baked = [Clip(times, *each) for each in zip([poses, poses, turned], weights, strict=True)]
        blocks = [(rows, rows * 0 + 1, lean, 0 * turn), (rows, rows * 0 + 5, swell, turn)]
        skin = np.zeros((len(rows), 4), int), np.eye(4)[rows * 0], Clips({"a": 2, "b": 2}, baked)
        mesh = SkinnedMesh(
            box.positions, box.indices, box.normals, None, None, *skin, Morphs.joined(blocks)
        )
        boxes = scene.add(mm.Part(box, skinned=mesh), position=ROW, color=color, clip="a")
        return boxes.update(boxes.ids, clip="b", fade=2)

    assert_alike(picture, build, glass, degrees, t=1)
