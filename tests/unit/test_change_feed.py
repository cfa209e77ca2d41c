"""The scene says what has changed, and a frame costs only that."""

import copy
import gc

import numpy as np
import pytest
from drawn import Rig, along_x, cube, field, python_calls

import manymesh as mm
from manymesh.scene import feed
from manymesh.scene.feed import Aspect
from manymesh.scene.scene import contents_of


class Listener:
    def __init__(self, scene):
        self.contents, self.heard = contents_of(scene), []
        self.contents.poll()
        self.contents.follow(self)

    def note(self, change):
        self.heard.append(change if isinstance(change, Aspect) else type(change))

    def take(self):
        self.contents.poll()
        heard, self.heard = self.heard, []
        return heard


def settled(rig):
    for _ in range(3):
        rig.frame()
    assert not rig.renderer.needs_frame(rig.scene)
    return rig


def test_a_follower_hears_of_each_kind_of_change_once():
    scene, wind = mm.Scene(), [0.0, 1.0]
    model = cube(vertex_hook="position.xz += wind;", uniforms={"wind": wind})
    rocks = scene.add(model, position=along_x(range(4)))
    listener = Listener(scene)
    assert listener.take() == [*Aspect, feed.SetAdded, feed.UniformsChanged]
    for edit, expected in [
        (lambda: None, []),
        (lambda: rocks.append(position=(9, 0, 0)), [feed.RowsAdded]),
        (lambda: rocks.color.__setitem__(0, "red"), [feed.RowsWritten]),
        (lambda: rocks.remove(rocks.ids[:3]), [feed.RowsRemoved, feed.RowsCompacted]),
        (lambda: setattr(rocks, "shown", False), [feed.SetChanged]),
        (lambda: setattr(rocks, "shown", False), []),
        (lambda: wind.__setitem__(0, 2.0), [feed.UniformsChanged]),
        (lambda: scene.camera.zoom(0.5), [Aspect.CAMERA]),
        (lambda: setattr(scene.light, "sun_color", "red"), [Aspect.LIGHT]),
        (lambda: setattr(scene, "fog", (1, 2)), [Aspect.EFFECTS]),
        (lambda: scene.draw(cube()), [Aspect.QUEUED]),
        (lambda: scene.overlay.text("Depot", 0, 0), [Aspect.OVERLAY]),
        (listener.contents.end_frame, [Aspect.QUEUED, Aspect.OVERLAY]),
        (lambda: scene.remove(rocks), [feed.SetRemoved]),
        (lambda: rocks.append(position=(1, 0, 0)), []),
    ]:
        edit()
        assert listener.take() == expected


def test_a_scene_neither_keeps_nor_copies_its_followers():
    rig = Rig()
    rig.scene.add(cube(), position=along_x(range(2)))
    rig.frame()
    twin = Rig(scene=copy.deepcopy(rig.scene))
    twin.scene.sets[0].position[0, 0] = 7
    twin.frame(), rig.frame()
    assert (twin.xs(), rig.xs()) == ([1, 7], [0, 1])
    del rig.renderer
    gc.collect()
    assert not any(each() for each in contents_of(rig.scene).feed._followers)


def many_sets(count, **scene):
    rig, model = Rig(eye=(0, 300, 600), scene=mm.Scene(**scene)), cube()
    rig.gl.record = False
    for position in field(count, 100):
        rig.scene.add(model, position=position)
    return settled(rig)


@pytest.mark.parametrize("effects", [{}, {"shadows": True, "bloom": True, "sky": True}])
def test_a_frames_steps_do_not_grow_with_the_sets(effects):
    def steps(rig):
        def orbit():
            rig.scene.camera.orbit(0.01, 0)
            rig.frame()

        def edit():
            rig.scene.sets[3].position[0, 1] += 1
            rig.frame()

        return [python_calls(each) for each in (rig.frame, orbit, edit)]

    few, many = steps(many_sets(20, **effects)), steps(many_sets(200, **effects))
    assert few[0] == many[0] <= 12
    assert many[1] <= few[1] + 5 and many[2] <= few[2] + 5


def test_removing_a_set_costs_the_same_among_many():
    def remove(rig):
        doomed = rig.scene.sets[5]
        return python_calls(lambda: (rig.scene.remove(doomed), rig.frame()))

    assert remove(many_sets(200)) == remove(many_sets(20))


@pytest.mark.parametrize("held", [[0.0, 0.0], np.zeros(2), np.zeros((2, 2))[:, 0]])
def test_a_uniform_that_is_edited_in_place_is_drawn(held):
    rig, table = Rig(), {"wind": held}
    rig.scene.add(cube(vertex_hook="position.xz += wind;", uniforms=table))
    settled(rig)
    held[1] = 0.5
    assert rig.renderer.needs_frame(rig.scene)
    rig.frame()
    assert rig.gl.draws[0].uniforms["wind"].tolist() == [0, 0.5]
    table["wind"] = (np.nan, 0)
    for _ in range(2):
        with pytest.raises(ValueError, match="uniform 'wind'"):
            rig.frame()
    table["wind"] = 2.0
    rig.frame()
    assert rig.gl.draws[0].uniforms["wind"] == 2


@pytest.mark.parametrize(
    ("hook", "moves"), [("position.y += 1.0;", False), ("position.y += time;", True)]
)
def test_only_a_hook_that_reads_the_time_needs_frames_as_it_passes(hook, moves):
    rig = Rig(scene=mm.Scene(shadows=True))
    rig.scene.add(cube(vertex_hook=hook))
    settled(rig).scene.step(1)
    assert rig.renderer.needs_frame(rig.scene) == moves
    assert rig.frame().draw_calls == 1 + moves  # Its shadow too.


def test_a_hook_leaves_no_object_behind():
    rig = Rig(scene=mm.Scene(shadows=True))
    rig.scene.add(cube())
    before = settled(rig).gl.live_objects()
    for number in range(5):
        hooked = rig.scene.add(cube(vertex_hook=f"position.y += {number}.0;"))
        rig.frame()
        rig.scene.remove(hooked)
        rig.frame()
    assert rig.gl.live_objects() == before


def test_a_renderer_can_change_scenes():
    first, model = Rig(), cube()
    second = Rig().scene
    first.scene.add(model, position=(1, 0, 0))
    second.add(model, position=(2, 0, 0))
    for scene, x in [(first.scene, 1), (second, 2)] * 2:
        first.scene = scene
        assert settled(first).xs() == [x]


@pytest.mark.parametrize(
    ("owner", "name", "meant"),
    [
        (lambda scene: scene, "shadow", "shadows"),
        (lambda scene: scene, "backgroud", "background"),
        (lambda scene: scene.camera, "fov_degree", "fov_degrees"),
        (lambda scene: scene.light, "sun_colour", "sun_color"),
    ],
)
def test_a_name_that_is_nearly_ours_gets_a_suggestion(owner, name, meant):
    with pytest.warns(UserWarning, match=f"{name}.*did you mean '{meant}'") as caught:
        setattr(owner(mm.Scene()), name, 1)
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_users_own_attributes_keep_working():
    scene = mm.Scene()
    for owner in scene, scene.camera, scene.light:
        owner.feed = owner.robots = owner.lights_on = 3
        assert owner.feed == 3


@pytest.mark.parametrize(
    ("path", "value"),
    [
        *[("msaa", 2.5), ("fog", (9, 3)), ("shadows", "on"), ("bloom", -1), ("sky", "blue")],
        *[("time", np.nan), ("camera", (0, 0, 5)), ("light", "sun"), ("background", "bleu")],
        *[("camera.near", 0), ("camera.far", "9"), ("light.sun_direction", "xyz")],
    ],
)
def test_a_bad_value_is_refused_as_it_is_assigned(path, value):
    owner, (*inner, name) = mm.Scene(), path.split(".")
    owner = getattr(owner, *inner) if inner else owner
    before = getattr(owner, name)
    with pytest.raises(ValueError, match="bleu" if value == "bleu" else name):
        setattr(owner, name, value)
    assert getattr(owner, name) == before
