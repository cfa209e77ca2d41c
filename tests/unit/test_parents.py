import contextlib
import tracemalloc

import numpy as np
import pytest
from drawn import Rig, along_x, cube
from wire_kit import Wire

import manymesh as mm
from manymesh.scene.scene import contents_of
from manymesh.scene.sets.motion.movers import Motion

QUARTER_ABOUT_Z = (0, 0, 0.5**0.5, 0.5**0.5)


def places(scene, instances, rig=None):
    rig = rig or Rig(scene=scene, culling=False)
    rig.frame()
    matrices = [rig.renderer.explain(instances, each).matrix for each in instances.ids]
    return [matrix[:3, 3].round(4).tolist() for matrix in matrices]


def family(scene, count=3):
    robots = scene.add(cube(), position=along_x(10 * np.arange(count)), keys=range(count))
    arms = scene.add(cube(), position=(1, 0, 0), parent=robots)
    tools = scene.add(cube(), position=(0, 2, 0), parent=arms, keys=range(count))
    return robots, arms, tools


def test_a_child_is_carried_row_for_row_to_any_depth():
    rig = Rig()
    robots, arms, tools = family(rig.scene)
    rig.frame()

    robots.update(robots.ids[1], rotation=QUARTER_ABOUT_Z, scale=(2, 3, 1))
    arms.position[2] = (1, 0, 5)

    assert places(rig.scene, tools, rig) == [[1, 2, 0], [4, 2, 0], [21, 2, 5]]
    assert (tools.parent, arms.parent, robots.parent) == (arms, robots, None)
    assert tools.position.tolist() == [[0, 2, 0]] * 3
    assert tools.bounds()[1] == pytest.approx([21.5, 3, 5.5])


def test_a_parent_with_one_instance_carries_all_and_a_chain_may_be_long():
    scene = mm.Scene()
    last = scene.add(cube(), position=(0, 1, 0))
    for _ in range(1200):
        last = scene.add(cube(), position=(0, 1, 0), parent=last)
        last.shown = False
    leaves = scene.add(cube(), position=along_x([1, 2]), parent=last)

    assert leaves.bounds().mean(axis=0).tolist() == [1.5, 1201, 0]


def test_a_level_is_worked_out_only_when_it_has_moved_and_only_moved_rows_go_up(monkeypatch):
    rig = Rig(culling=False)
    robots, arms, _ = family(rig.scene, 100)
    rig.frame(), rig.frame()
    levels, work_out = [], Motion.work_out_world
    monkeypatch.setattr(Motion, "work_out_world", lambda m, t: (levels.append(m), work_out(m, t)))

    rig.scene.step(1)
    assert not rig.renderer.needs_frame(rig.scene)
    robots.color = "red"
    rig.frame()
    assert not levels
    arms.position[7] = (2, 0, 0)
    arms.position[9] = (3, 0, 0)

    assert rig.frame().uploaded_bytes == 2 * 2 * 12
    assert len(levels) == 2


def test_children_follow_keyframes_and_may_have_their_own():
    rig = Rig(eye=(0, 0, 20), size=(100, 100))
    robots, arms, tools = family(rig.scene, 1)
    robots.animate(position=[(100, 0, 0), (-1, -4, 0)], fps=1)
    tools.animate(position=[(0, 2, 0), (0, 4, 0)], color=["red", "blue"], fps=1)
    assert places(rig.scene, tools, rig) == [[101, 2, 0]]

    rig.scene.step(1)

    assert places(rig.scene, arms, rig) == [[0, -4, 0]]
    assert rig.renderer.pick(50, 50).set is tools
    assert rig.renderer.explain(tools, tools.ids[0]).color == (0, 0, 1, 1)
    low, high = tools.bounds()
    assert (low <= (-0.5, -0.5, -0.5)).all() and (high >= (101.5, 2.5, 0.5)).all()


def test_removing_a_parent_removes_its_children_and_appends_pair_up():
    rig = Rig(culling=False)
    robots, arms, tools = family(rig.scene, 5)
    rig.frame()

    robots.remove(robots.ids_of([1, 3, 4]))
    with pytest.raises(ValueError, match="append to the parent first"):
        arms.append()
    robots.append(position=(-7, 0, 0))
    arms.append(position=(0, 0, 1))

    assert tools.keys == [0, 2]
    assert places(rig.scene, arms, rig) == [[1, 0, 0], [21, 0, 0], [-7, 0, 1]]
    assert places(rig.scene, tools, rig) == [[1, 2, 0], [21, 2, 0]]
    rig.scene.remove(arms)
    assert rig.scene.sets == (robots,) and rig.frame().instances_drawn == 3


def test_a_parent_can_be_changed_but_not_to_make_a_cycle():
    rig = Rig()
    robots, arms, tools = family(rig.scene, 2)
    rig.frame()

    for child, parent in (robots, tools), (arms, arms):
        with pytest.raises(ValueError, match="its own parent"):
            child.parent = parent
    with pytest.raises(ValueError, match="same scene"):
        arms.parent = mm.Scene().add(cube())
    with pytest.raises(ValueError, match="parent has 2 instances, but this set has 3"):
        rig.scene.add(cube(), position=np.zeros((3, 3)), parent=robots)
    tools.parent = robots

    assert len(rig.scene.sets) == 3
    assert places(rig.scene, tools, rig) == [[0, 2, 0], [10, 2, 0]]
    tools.parent = None
    assert places(rig.scene, tools, rig) == [[0, 2, 0], [0, 2, 0]]


def test_parents_cross_the_wire_through_every_edit():
    wire = Wire()
    robots, arms, tools = family(wire.scene, 4)
    rig = Rig(scene=wire.copy, culling=False)

    def swap():
        arms.parent = None
        robots.parent = tools

    for edit in (
        lambda: None,
        lambda: robots.update(robots.ids, scale=2),
        lambda: robots.remove(robots.ids[:3]),
        lambda: [each.append(position=(0, 0, 3)) for each in (robots, arms, tools)],
        swap,
        lambda: wire.scene.remove(tools),
    ):
        edit()
        wire.send()
        wire.assert_equal()
        for own, copy in zip(wire.scene.sets, wire.copy.sets, strict=True):
            assert places(wire.copy, copy, rig) == places(wire.scene, own)


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_edits_draws_what_the_scene_says(seed):
    """`Motion.matrices` works from the stores alone, with no cache and no renderer."""
    rng, rig = np.random.default_rng(seed), Rig(culling=False, upload_budget=[None, 400][seed % 2])
    scene, contents = rig.scene, contents_of(rig.scene)
    sets = family(scene, 6)

    def values(*shape):
        return rng.uniform(0.5, 2, shape)

    edits = [
        lambda each: each.update(rng.choice(each.ids, 2), position=values(2, 3)),
        lambda each: each.update(each.ids, rotation=values(4), scale=values(1, 3)),
        lambda each: each.update(each.ids[0], matrix=np.diag([2, 1, 1, 1])),
        lambda each: each.animate(position=values(3, len(each), 3), fps=1),
        lambda each: each.animate(rotation=values(4, len(each), 4), fps=2, loop=False),
        lambda each: each.animate(),
        lambda each: len(each) > 2 and each.remove(rng.choice(each.ids)),
        lambda _: [each.append(position=values(3)) for each in sets],
        lambda each: setattr(each, "parent", [*sets, None][rng.integers(4)]),
        lambda each: setattr(each, "shown", not each.shown),
        lambda _: setattr(rig.renderer, "instancing", not rig.renderer.instancing),
        lambda _: (rig.gl.lose_context(), rig.gl.restore_context()),
        lambda _: scene.step(rng.random()),
        lambda _: scene.step(rng.random()),
    ]
    for _ in range(40):
        for edit in rng.choice(edits, 3):
            if len(each := sets[rng.integers(3)]):
                with contextlib.suppress(ValueError):  # A cycle, or rows that do not pair up.
                    edit(each)
        while rig.frame().pending:
            pass
        for each, store, _ in contents.members.values():
            if each.shown and len(each):
                expected = store.motion.matrices(store.find(store.ids)[0], scene.time)
                drawn = [rig.renderer.explain(each, id).matrix for id in each.ids]
                assert np.array(drawn) == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_appending_or_removing_a_parent_and_its_child_takes_no_pass_over_them():
    scene = mm.Scene()
    robots = scene.add(cube(), position=along_x(range(100_000)))
    arms = scene.add(cube(), position=(0, 1, 0), parent=robots)

    def edit(x):
        for _ in range(3):
            robot, _ = robots.append(position=(x, 0, 0)), arms.append(position=(0, 1, 0))
        robots.remove(robot)

    edit(-1)  # The first makes room for more.
    tracemalloc.start()
    try:
        edit(-2)
        assert tracemalloc.get_traced_memory()[1] < 50_000
    finally:
        tracemalloc.stop()

    store = contents_of(scene).members[1].store
    world = store.motion.matrices(store.cells_of(arms.ids[-5:]), 0)
    assert world[:, :2, 3].tolist() == [[99_999, 1], [-1, 1], [-1, 1], [-2, 1], [-2, 1]]
