"""After any edits, a renderer that has followed them draws what a new one does."""

import numpy as np
import pytest
from drawn import Rig, _input, cube, has_module, pane, sent
from level_kit import ball
from rail_kit import model as car_parts
from robot_kit import joint, link, read, urdf
from surface_kit import digest_of, grid

import manymesh as mm
from manymesh import rail
from manymesh.gl import constants as C
from manymesh.model import detail
from manymesh.model.transform import affine, compose
from manymesh.render.levels import choice
from manymesh.render.view import View
from manymesh.resources import data_dir

BALL = ball(12)
ARM = read(urdf(link("a"), link("b"), joint("turn", "continuous", "a", "b")))
FIGURE = mm.load(data_dir("assets") / "crowd/figure.glb")
CUBE, GLASS = cube(), pane(alpha_mode="blend", color="#fff8")
HOOKED = cube(vertex_hook="position.y += heat * float(gl_InstanceID);")
OFF_CENTRE = mm.Model(
    [mm.Part(CUBE.parts[0].mesh, placements=[affine(np.eye(3)[None], (900, 0, 0))[0]])]
)
CAR = rail.Car(
    [car_parts("body"), rail.CarPart(car_parts("lamp", x=1), condition="doors_opened")], 9
)
INPUTS = (
    "light",
    "layer",
    "selected",
    "clip",
    "phase",
    "speed",
    "fade",
    "fade_from",
    "custom_heat",
    "custom_size_px",
)
DEFAULTS = {"light": (0, 255, 0, 0), "layer": 0, "selected": (0, 0, 0, 0)}
COLORS = ["white", "red", "#00f8"]


def places(rng, count):
    return rng.integers(-60, 60, (count, 3)).astype(rng.choice([np.float32, np.float64]))


def keyframed(scene, rng, n):
    made = scene.add(CUBE, position=places(rng, n))
    made.animate(position=[places(rng, n) for _ in range(3)], scale=[1, 2, 1], fps=2)
    return made


def with_gaps(scene, rng, n):
    made, position = scene.add(CUBE, position=places(rng, n)), rng.normal(0, 30, (8, n, 3))
    position[1:][rng.random((7, n)) < 0.3] = np.nan
    shown = {"visible": rng.random((8, n)) < 0.8} if rng.integers(2) else {}
    made.animate(position=position, fps=5, **shown)
    scene.add(CUBE, position=(0, 2, 0), parent=made)
    return made


def child(scene, rng, n):
    return scene.add(CUBE, position=places(rng, n) / 8, parent=keyframed(scene, rng, 1))


def surface(scene, rng, n):
    made = scene.add_surface(*grid(4), position=places(rng, min(n, 40)))
    reshape(made, rng)
    return made


def reshape(sheet, rng):
    def shape():
        return rng.integers(-9, 9, (16, 3))

    edits = [
        lambda: setattr(sheet, "vertices", shape()),
        lambda: sheet.vertices.__setitem__(rng.integers(16), 3),
        lambda: setattr(sheet, "color", rng.choice(COLORS, rng.choice([1, 16]))),
        lambda: setattr(sheet, "edges", [False, True, "red"][rng.integers(3)]),
        lambda: sheet.data.update(number=rng.integers(9, size=16)),
        lambda: len(sheet) and sheet.animate(vertices=[shape(), shape(), shape()], fps=2),
        lambda: len(sheet) and sheet.animate(data={"number": shape().T}, fps=3),
        sheet.animate,
    ]
    for _ in range(3):
        edits[rng.integers(len(edits))]()


def robots(scene, rng, n):
    made = scene.add(ARM, position=places(rng, n := min(n, 12)), color=rng.choice(COLORS, n))
    if rng.integers(2):
        made.animate(joints=rng.random((3, n, 1)), fps=2)
    return made


def poses(rng, n):
    if rng.integers(3):
        return {"joints": rng.random((n, 1))}
    return {"link_position": places(rng, n)[:, None] + rng.random((n, 2, 3))}


KINDS = {
    "plain": lambda s, rng, n: s.add(CUBE, position=places(rng, n)),
    "matrices": lambda s, rng, n: s.add(CUBE, matrix=affine(np.eye(3)[None], places(rng, n))),
    "off centre": lambda s, rng, n: s.add(OFF_CENTRE, position=places(rng, n) - (900, 0, 0)),
    "hooked": lambda s, rng, n: s.add(HOOKED, position=places(rng, n), attributes={"heat": 1}),
    "glass": lambda s, rng, n: s.add(GLASS, position=places(rng, n)),
    "many meshes": lambda s, rng, n: s.add([CUBE, pane()], mesh=0, position=places(rng, n)),
    "levels": lambda s, rng, n: s.add(CUBE, position=places(rng, n), lod=[(cube(), 9)]),
    "automatic levels": lambda s, rng, n: s.add(BALL, position=places(rng, n)),
    "points": lambda s, rng, n: s.add_points(places(rng, n)),
    "spheres": lambda s, rng, n: s.add_points(places(rng, n), radius=0.5),
    "arrows": lambda s, rng, n: s.add_arrows(places(rng, n), places(rng, n) / 9),
    "lines": lambda s, rng, n: s.add_lines([places(rng, 3) for _ in range(min(n, 40))]),
    "skinned": lambda s, rng, n: s.add(FIGURE, position=places(rng, min(n, 40)), clip="walk"),
    "keyframes": keyframed,
    "gaps": with_gaps,
    "children": child,
    "surfaces": surface,
    "robots": robots,
}


class Editor:
    def __init__(self, scene, kind, rng):
        self.scene, self.kind, self.rng, self.sets = scene, kind, rng, []
        self.queued = [], 0.0
        track = rail.Track(scene, [rail.Line(900)], start=(0, 0, -450))
        self.trains = rail.Trains(scene, track, [[CAR] * 2] * 3, shader_motion=True)

    def add(self):
        count = int(self.rng.choice([1, 5, 40, 2100], p=[0.2, 0.4, 0.3, 0.1]))
        self.sets.append(made := KINDS[self.kind](self.scene, self.rng, count))
        made.data = self.table(len(getattr(made, "vertices", made)))

    def table(self, n):
        rng = self.rng
        numbers = rng.integers(9, size=n) * rng.choice([1, 1, 0.5])
        return {"number": numbers, "word": rng.choice(["oak", "ash", "", f"{rng.integers(9)}"], n)}

    def ask(self, some):
        rng = self.rng
        colorings = [None], ["number"], ["number", "magma", 2, 5], ["number", "tab10"], ["word"]
        rules = {"number": (rng.integers(3), 6), "word": ["oak", None]}
        if rng.integers(2):
            return some.color_by(*colorings[rng.integers(5)])
        return some.filter({name: rule for name, rule in rules.items() if rng.integers(2)})

    def edit(self):
        rng, scene = self.rng, self.scene
        if not self.sets:
            return self.add()
        some = self.sets[rng.integers(len(self.sets))]
        ids = some.ids if rng.integers(2) else some.ids[rng.random(len(some)) < 0.3]
        n, priority = len(ids), int(rng.integers(-1, 2))
        own = {
            "hooked": {"attributes": {"heat": rng.integers(3, size=n)}},
            "many meshes": {"mesh": rng.integers(2, size=n)},
            "points": {"size_px": rng.integers(1, 9, n)},
            "spheres": {"radius": rng.integers(1, 3, n)},
            "arrows": {"vector": places(rng, n) / 9},
            "lines": {"paths": [places(rng, rng.integers(2, 5)) for _ in range(n)]},
            "skinned": {"clip": "idle", "phase": rng.integers(3, size=n), "fade": rng.integers(2)},
        }.get(self.kind, {"layer": rng.integers(3, size=n)})
        changes = [own, {"color": rng.choice(COLORS)}, {"color": rng.choice(COLORS, n)}]
        if self.kind == "robots":
            changes = [poses(rng, n) for _ in range(4)] + changes[1:]
        changes += [{"visible": rng.random(n) < 0.7}, {"light": (rng.integers(15), 9)}]
        changes += [{"selected": rng.random(n) < rng.choice([0, 0.5, 1])}]
        if self.kind != "surfaces":
            changes += [{"data": self.table(n)}] * 2
        elif rng.integers(2):
            return reshape(some, rng)
        if self.kind not in ("lines", "off centre"):
            changes += [{"position": places(rng, n)}] * 2
        if self.kind not in ("points", "spheres", "arrows", "lines"):
            turns = rng.choice([1, 0.5], (n, 4))
            changes += [{"scale": rng.choice([1, -1, 2])}, {"rotation": turns}]
            changes += [{"matrix": affine(compose(turns, np.ones((1, 3))), places(rng, n))}]
        new = {"lines": {"paths": [places(rng, 4)]}, "arrows": {"vector": places(rng, 2) / 9}}
        edits = [
            *[lambda: n and some.update(ids, priority=priority, **rng.choice(changes))] * 6,
            lambda: some.append(
                **new.get(self.kind, {"position": places(rng, rng.integers(1, 70))})
            ),
            lambda: some.remove(ids[: n * 3 // 4]),
            lambda: setattr(some, "shown", rng.random() < 0.7),
            lambda: setattr(some, "draw_limit", rng.choice([None, 2])),
            lambda: scene.remove(self.sets.pop(self.sets.index(some))),
            *[lambda: self.ask(some)] * 4,
            self.add,
            self.requeue,
            self.recut,
            lambda: scene.step(0.3),
            lambda: scene.camera.orbit(rng.choice([0.004, 1]), 0),
            lambda: setattr(scene, "shadows", not scene.shadows),
        ]
        return edits[rng.integers(len(edits))]()

    def recut(self):
        scene, rng = self.scene, self.rng
        if len(scene.cuts) == 2:
            return scene.remove(scene.cuts[rng.integers(2)])
        return scene.cut(places(rng, 1)[0], rng.normal(size=3), whole=rng.random() < 0.5)

    def requeue(self):
        rng = self.rng
        calls = [
            {"position": places(rng, rng.integers(1, 9)), "color": rng.choice([None, *COLORS])}
            for _ in range(rng.integers(3))
        ]
        self.queued = calls, rng.choice([0, 390, 470])

    def queue(self):
        calls, distance = self.queued
        for fields in calls:
            self.scene.draw(CUBE, **fields)
        if distance:
            self.trains.draw(distance + np.arange(3) * 30, doors=[0, distance % 20 / 20, 1])


def picture(rig):
    """Each instance whose origin is in view, with its draw's state; the translucent in order."""
    camera, opaque, translucent = rig.scene.camera, [], []
    right, up, back = np.array(camera.axes())
    for matrix, color, _, draw, kept in rig.shown:
        offsets = matrix[:, :3, 3] - camera.eye
        reach = -offsets @ back * np.tan(np.radians(camera.fov_degrees / 2))
        inside = (abs(offsets @ up) < reach) & (abs(offsets @ right) < reach * 16 / 9)
        columns = [matrix.reshape(-1, 16).round(2) + 0.0, color]
        for name in INPUTS:
            rows = _input(draw, f"mm_{name}", DEFAULTS.get(name, -1))
            columns.append(
                np.broadcast_to(rows.reshape(len(rows), -1), (len(kept), rows[0].size))[kept]
            )
        moved_by = [draw.uniforms.get(f"mm_{each}") for each in ("keyframe_moment", "time")]
        moved_by.append(digest_of(draw))
        state = draw.count * (draw.mode != C.POINTS), draw.state[C.FRONT_FACE], str(moved_by)
        state += tuple(has_module(draw, f"cut/{each}") for each in ("surface", "solid", "whole"))
        if "mm_ride_numbers" in draw.textures:  # Their origins are on the GPU alone.
            state, inside = (
                (*state, draw.textures["mm_ride_numbers"].pixels().tobytes()),
                slice(None),
            )
        rows = [(state, row) for row in np.hstack(columns)[inside].tolist()]
        (opaque if draw.state[C.DEPTH_WRITEMASK] else translucent).extend(rows)
    depths = [-np.dot(np.array(row[3:12:4]) - camera.eye, back) for state, row in translucent]
    return sorted(opaque), sorted(translucent), depths


def pixel_of_newest(scene, sets):
    position = sets[-1].position[-1] if sets and len(sets[-1]) else np.zeros(3)
    x, y, _, w = View.of(scene.camera, (640, 360)).to_clip(position)
    return 320 + 320 * x / w, 180 - 180 * y / w


def select(rig, rng):
    """Whatever is still on its way to the GPU, it takes what a renderer with no boxes takes."""
    corners, found = rng.random((5, 2)) * (640, 360), []
    rig.gl.record = False
    for culling in None, False:
        own = rig if culling is None else Rig(None, rig.scene, culling=culling)
        own.frame()
        own.renderer.select(corners)
        found.append([each.selected.tolist() for each in rig.scene.sets])
    assert found[0] == found[1]


@pytest.mark.parametrize("budget", [None, 6000])
@pytest.mark.parametrize("kind", KINDS)
def test_it_draws_what_a_new_one_does(kind, budget, monkeypatch):
    if kind == "automatic levels":  # Else an instance's level depends on those in nearby slots.
        monkeypatch.setattr(detail, "_LEAST_SET_TRIANGLES", 1)
        monkeypatch.setattr(choice, "_TRIANGLES_PER_DRAW", 0)
    rng = np.random.default_rng([*kind.encode(), budget or 0])
    rig = Rig(eye=(0, 20, 90), upload_budget=budget)
    editor = Editor(rig.scene, kind, rng)

    def frame(of):
        editor.queue()
        return of.frame()

    for step in range(24):
        aim = pixel_of_newest(rig.scene, editor.sets)
        for _ in range(rng.integers(4)):
            editor.edit()
        rig.gl.draws_pixels = bool(step % 2)  # So both ways of picking run, among unsent edits.
        rig.renderer.pick(*aim)
        if not rng.integers(20):
            rig.gl.lose_context(), rig.gl.restore_context()
        if step and not rng.integers(4):
            select(rig, rng)
        rig.gl.record = False
        assert frame(rig).uploaded_bytes <= (budget or np.inf)
        if step % 4 == 3:
            while frame(rig).pending:
                pass
            rig.gl.record, fresh = True, Rig(None, rig.scene)
            for each in rig, fresh:
                while not frame(each).finished:  # In the page, levels take several frames.
                    pass
            (*ours, depths), (*expected, fresh_depths) = picture(rig), picture(fresh)
            assert ours == expected, step
            assert np.allclose(depths, fresh_depths, atol=0.02) or kind in (
                "lines",
                "skinned",
                "surfaces",
            )


@pytest.mark.parametrize("kind", KINDS)
def test_under_a_draw_budget_it_finishes_what_a_new_one_draws(kind):
    rng = np.random.default_rng([*kind.encode(), 1])
    rig = Rig(eye=(0, 20, 90), draw_budget=(budget := 1500))
    editor = Editor(rig.scene, kind, rng)

    def frame(of):
        editor.queue()
        stats = of.frame()
        assert of is not rig or sent(rig.gl.draws) <= budget
        return stats

    for _ in range(12):
        for _ in range(rng.integers(4)):
            editor.edit()
        if not rng.integers(20):
            rig.gl.lose_context(), rig.gl.restore_context()
        for _ in range(rng.integers(1, 4)):
            frame(rig)
        rig.renderer.pick(*pixel_of_newest(rig.scene, editor.sets))
        rig.renderer.explain()
    rig.renderer.draw_budget = budget = 20_000
    for _ in range(300):
        if frame(rig).finished:
            break
    assert rig.scene.stats.finished
    rig.renderer.draw_budget, budget, fresh = 0, np.inf, Rig(None, rig.scene)
    frame(rig), frame(fresh)
    assert picture(rig)[:2] == picture(fresh)[:2] or kind == "automatic levels"
    rig.renderer.dispose()
    assert not +rig.gl.live_objects()
