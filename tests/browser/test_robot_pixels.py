"""A fleet that the GPU poses must look like a still set for each link, placed by hand."""

import inspect
import json
import textwrap
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from manymesh.testing.pictures import pixels

SAMPLES = Path(__file__).parents[1] / "unit/samples"
HARNESS = """
import builtins
import numpy as np, manymesh as mm
from manymesh.gallery.shapes import column
from manymesh.model.transform import affine, compose

scene = mm.Scene(background="#000020", shadows=True, msaa=0, up="z")
scene.camera.look_at((0, 0, 0.5), eye=(0.5, -4.6, 2.6))
CRANE, DRONE = mm.load("crane.urdf"), mm.load("drone.urdf")
ROW = np.outer(np.arange(4) * 1.4 - 2.1, (1, 0, 0))
floor = scene.add(column(), position=(0, 0, -0.3), scale=(30, 0.1, 30), direction=(0, -1, 0))

def values(robot, count=4, seed=0):
    return np.random.default_rng(seed).uniform(-0.7, 0.7, (count, len(robot.joints)))

def show(source, arguments):
    while len(scene.sets) > 1:
        scene.remove(scene.sets[-1])
    scene.seek(0)
    mm.page.renderer.instancing = True
    exec(source, globals())
    globals()["steps"] = build(*arguments)

def matrices(of, link):
    turn = compose(of.link_rotation[:, link], np.array(of.scale), float)
    return affine(turn, of.link_position[:, link])

def replace_by_stills():
    still = mm.Scene().add(robot := fleet.model)
    for number, name in enumerate(robot.links):
        if name in robot.groups:
            move = matrices(fleet, number) @ np.linalg.inv(matrices(still, number))
            scene.add(robot.groups[name], matrix=move, color=fleet.color)
    fleet.shown = False

def advance():
    globals()["fleet"] = next(steps, None)
    return fleet is not None

def drop_stills():
    for each in scene.sets[:0:-1]:
        if not each.model.rig and each.name != "carrier":
            scene.remove(each)
    fleet.shown = True

vars(builtins).update(show=show, advance=advance, stills=replace_by_stills, drop_stills=drop_stills)
builtins.renderer = lambda: mm.page.renderer
"""

# What the scene functions below find in the page.
mm = scene = ROW = values = floor = None


@pytest.fixture(scope="module")
def page(module_pages):
    beside = {each.name: each.read_bytes() for each in SAMPLES.glob("*.urdf")}
    return module_pages.script(HARNESS, size=(300, 160), beside=beside)


def picture(page):
    page.step(0)
    return pixels(page.screenshot()).astype(int)


def unlike(one, other):
    return int((abs(one - other).max(axis=2) > 8).sum())


def assert_each_step_looks_still(page, build, *arguments):
    """`build` yields its fleet after each change."""
    page.python(f"show(*{(textwrap.dedent(inspect.getsource(build)), arguments)!r})")
    pictures = []
    while page.python("advance()"):
        pictures.append(picture(page))
        page.python("stills()")
        assert unlike(pictures[-1], picture(page)) <= 25, f"step {len(pictures)}"
        page.python("drop_stills()")
    assert all(unlike(*pair) > 100 for pair in pairwise(pictures))
    assert len(pictures) > 1


@pytest.mark.parametrize("name", ["CRANE", "DRONE"])
def test_joints_edits_and_assigned_links(page, name):
    def build(name):
        robot = globals()[name]
        turn, colors = (0.1, 0, 0.3, 1), ["white", "gold", "cyan", "white"]
        fleet = scene.add(robot, position=ROW, rotation=turn, scale=0.9, color=colors)
        yield fleet
        fleet.joints = values(robot)
        yield fleet
        fleet.update(fleet.ids[[0, 3]], joints=values(robot, 2, seed=1))
        yield fleet
        fleet.link_position[1:3] += np.outer(np.arange(len(robot.links)), (0, 0, 0.12))
        yield fleet
        fleet.update(fleet.ids[2:], joints=values(robot, 2, seed=2))
        fleet.remove(fleet.ids[:1])
        fleet.append(position=ROW[:1], joints=values(robot, 1, seed=3))
        yield fleet
        fleet.remove(fleet.ids[1:2])  # This leaves a gap among the serial numbers.
        fleet.joints[0] = values(robot, 1, seed=4)
        yield fleet

    assert_each_step_looks_still(page, build, name)


def test_keyframes_parents_glass_cuts_and_one_draw_for_each(page):
    def build():
        robot = globals()["CRANE"]
        fleet = scene.add(robot, position=ROW)
        fleet.animate(joints=[values(robot, seed=k) for k in range(3)], fps=1)
        scene.seek(1.4)
        yield fleet
        fleet.animate(joints=values(robot, 2), position=[ROW, ROW * 0.6], fps=1)
        scene.seek(0.7)
        yield fleet
        fleet.parent = scene.add(floor.model, name="carrier", position=(0, 1, 0.3), visible=False)
        yield fleet
        cut = scene.cut((0, 1.02, 0), (0, -1, 0))
        yield fleet
        scene.remove(cut)
        fleet.color = (1, 1, 1, 0.6)
        yield fleet
        fleet.color, mm.page.renderer.instancing = "orange", False
        yield fleet

    assert_each_step_looks_still(page, build)


def test_a_pick_names_the_link_and_a_lost_context_comes_back(page):
    def build():
        robot = globals()["CRANE"]
        scene.camera.look_at((0, 0, 0.5), eye=(0.5, -4.6, 2.6))
        yield scene.add(robot, position=ROW, joints=values(robot))

    page.python(f"show(*{(textwrap.dedent(inspect.getsource(build)), ())!r}); advance()")
    before = picture(page)
    probe = """
        import json, math, sys
        fleet = sys.modules["__scene__"].fleet
        hits = [renderer().pick(x, y) for x in range(20, 290, 9) for y in range(30, 110, 8)]
        hits = [hit for hit in hits if hit and hit.set is fleet]
        origins = [fleet.link_position[h.index, fleet.model.links.index(h.link)] for h in hits]
        json.dumps([(hit.link, math.dist(hit.point, at)) for hit, at in zip(hits, origins)])
    """
    hits = json.loads(page.python(textwrap.dedent(probe)))
    assert {name for name, _ in hits} == {"base", "mast", "boom", "slider", "twin", "tip"}
    assert all(away < 0.37 for _, away in hits)
    assert all(away == pytest.approx(0.12, abs=0.003) for name, away in hits if name == "tip")

    page.page.evaluate(
        """async () => {
          const canvas = document.querySelector("canvas");
          const loser = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
          const when = (name) =>
            new Promise((done) => canvas.addEventListener(name, () => setTimeout(done)));
          const [lost, restored] = [when("webglcontextlost"), when("webglcontextrestored")];
          loser.loseContext();
          await lost;
          loser.restoreContext();
          await restored;
        }"""
    )
    assert unlike(picture(page), before) == 0
