"""Points, spheres, lines, arrows and segments are instance sets like any other."""

import numpy as np
import pytest
from drawn import Rig, along_x, cube

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.model.shapes import Lines, Points
from manymesh.scene.scene import contents_of
from manymesh.wire.packet import pack, unpack
from manymesh.wire.receiver import Receiver
from manymesh.wire.sender import Sender
from manymesh.wire.values import Decoder

XYZ = along_x([-6, -2, 2, 6])
UP = np.array([0, 3.0, 0])
PATHS = np.linspace(XYZ - UP, XYZ + UP, 5, axis=1)
MAKERS = {
    "points": lambda scene, **more: scene.add_points(XYZ, size_px=8, **more),
    "spheres": lambda scene, **more: scene.add_points(XYZ, radius=0.5, **more),
    "lines": lambda scene, **more: scene.add_lines(PATHS, width_px=4, **more),
    "arrows": lambda scene, **more: scene.add_arrows(XYZ - UP, 2 * UP, **more),
    "segments": lambda scene, **more: scene.add_segments(XYZ - UP, XYZ + UP, radius=0.3, **more),
}
every_kind = pytest.mark.parametrize("kind", MAKERS)


def pick(rig, x, y=0.0):
    px_per_unit = 180 / np.tan(np.radians(25)) / 50
    return rig.renderer.pick(320 + x * px_per_unit, 180 - y * px_per_unit)


def seen(rig):
    """The key of what is at each of XYZ."""
    rig.frame()
    return "".join(hit.key if (hit := pick(rig, x)) else "." for x in XYZ[:, 0])


@every_kind
@pytest.mark.parametrize("orthographic", [False, True])
def test_ids_keys_visibility_and_the_draw_limit_work(kind, orthographic):
    rig = Rig()
    rig.scene.camera.orthographic = orthographic
    made = MAKERS[kind](rig.scene, keys=[*"abcd"])
    assert isinstance(made, mm.InstanceSet) and len(made) == 4 and seen(rig) == "abcd"
    assert rig.frame().draw_calls == 1
    made.visible[1], made.draw_limit = False, 3
    assert seen(rig) == "a.c."
    made.remove(made.ids_of(["a"]))
    assert seen(rig) == "..cd"
    hit = pick(rig, 6)
    assert (hit.set, hit.id, hit.index, hit.name) == (made, made.ids[2], 2, kind)
    assert hit.point == pytest.approx((6, 0, 0), abs=0.6)
    assert rig.renderer.explain(hit).drawn and not rig.renderer.explain(made, made.ids[0]).drawn
    made.remove(made.ids[:2])
    made.color = "#f008"
    assert seen(rig) == "...d" and [each.path for each in rig.renderer.explain()] == ["sorted"]
    rig.gl.lose_context(), rig.gl.restore_context()
    assert seen(rig) == "...d"
    rig.scene.camera.look_at((0, 0, 100), eye=(0, 0, 50))
    rig.scene.camera.orthographic = False
    assert rig.frame().instances_drawn == 0 and rig.renderer.explain()[0].reason == "culled"


@every_kind
def test_the_budget_holds_and_everything_arrives(kind):
    rig = Rig()
    MAKERS[kind](rig.scene, keys=[*"abcd"])
    budget = rig.frame() and 2 * rig.renderer.least_upload_budget
    rig = Rig(None, rig.scene, upload_budget=budget)
    frames = [rig.frame() for _ in range(20)]
    assert frames[0].pending and max(each.uploaded_bytes for each in frames) <= budget
    assert seen(rig) == "abcd" and rig.frame().uploaded_bytes == 0


@every_kind
def test_they_cross_the_wire_with_their_kind_and_their_edits(kind):
    scene, rig = mm.Scene(), Rig()
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 50))
    made = MAKERS[kind](scene, keys=[*"abcd"])
    sender, receiver = Sender(contents_of(scene)), Receiver(rig.scene, Decoder(strict=True))

    def send():
        receiver.apply(receiver.decoder.decode(unpack(pack(sender.encode(sender.take())))))

    send()
    assert seen(rig) == "abcd" and type(rig.scene.sets[0]) is type(made)
    if kind == "lines":
        made.update(made.ids[:2], paths=[PATHS[1, ::2], PATHS[0]], color=[["red"] * 3, ["tan"] * 5])
    elif kind == "segments":
        made.update(made.ids[:2], start=XYZ[[1, 0]] - UP, end=XYZ[[1, 0]] + UP)
    else:
        made.position[:2] = made.position[[1, 0]]
    made.remove(made.ids[3])
    send()
    assert seen(rig) == "bac." and rig.scene.bounds() == pytest.approx(scene.bounds())


def test_points_are_the_vertices_of_one_instance_and_cast_no_shadow():
    rig = Rig(scene=mm.Scene(shadows=True))
    points = rig.scene.add_points(np.zeros((500, 3), np.float32))
    rig.frame()
    assert [(each.mode, each.count, each.instances) for each in rig.gl.draws] == [
        (C.POINTS, 500, 1)
    ]
    points.size_px[3] = 9
    assert rig.frame().uploaded_bytes == 4


def test_new_rows_get_what_the_set_was_made_with():
    scene = mm.Scene()
    points = scene.add_points(np.zeros((0, 3)), size_px=7, color="red")
    points.append(position=(1, 2))
    assert points.size_px.tolist() == [7] and points.color.tolist() == [[1, 0, 0, 1]]
    spheres = scene.add_points([], radius=0.25)
    spheres.append(position=XYZ)
    spheres.radius[1] *= 2
    assert spheres.radius.tolist() == [0.25, 0.5, 0.25, 0.25]
    lines = scene.add_lines([], width_px=5)
    lines.append(paths=PATHS[0])
    assert lines.width_px.tolist() == [5]


AWKWARD = np.array([(0, 0, 2), (0, 0, -2), (1e-9, 0, -1), (0, 0, 0), (3, -4, 5), (0, 1e-20, 0)])


def test_direction_turns_z_onto_any_vector():
    cubes = mm.Scene().add(cube(), direction=AWKWARD)
    expected = [(0, 0, 1), (0, 0, -1), (0, 0, -1), (0, 0, 1), AWKWARD[4] / 50**0.5, (0, 1, 0)]
    assert cubes.matrix[:, :3, 2] == pytest.approx(np.array(expected), abs=1e-6)
    assert np.linalg.det(cubes.matrix[:, :3, :3]) == pytest.approx(1)
    cubes.direction[0] = (5, 0, 0)
    assert cubes.direction[0].tolist() == pytest.approx([1, 0, 0], abs=1e-6)


def test_arrows_end_at_their_tips_and_are_updated_by_their_vectors():
    arrows = mm.Scene().add_arrows((1, 1, 1), AWKWARD)
    assert (arrows.matrix @ (0, 0, 1, 1))[:, :3] == pytest.approx(AWKWARD + 1, abs=1e-5)
    assert arrows.model.bounds[:, 2].tolist() == [0, 1]
    arrows.vector *= -2
    arrows.update(arrows.ids[3], vector=(1, 0))
    assert arrows.vector[3:5].copy() == pytest.approx(np.array([(1, 0, 0), (-6, 8, -10)]), abs=1e-5)


def test_a_segment_keeps_what_an_update_leaves_out():
    segments = mm.Scene().add_segments(np.zeros((6, 3)), AWKWARD, radius=np.arange(6) + 1)
    segments.start[:, 0] = 7
    segments.radius[3] = 0.5
    assert segments.end.copy() == pytest.approx(AWKWARD, abs=1e-5)
    segments.end = segments.start.copy()
    assert not segments.scale[:, 1:].any()
    segments.end = (0, 9, 0)
    assert segments.radius.tolist() == [1, 2, 3, 0.5, 5, 6] and (segments.start[:, 0] == 7).all()


def drawn_segments(rig):
    """Each one's two ends and its colour, in a fixed order."""
    rig.frame()
    rows = [
        (*(matrix @ (0, 0, 0, 1))[:3], *(matrix @ (0, 0, 1, 1))[:3], *color)
        for each in rig.shown
        for matrix, color in zip(each.matrix, each.color, strict=True)
    ]
    return sorted(np.round(rows, 2).tolist())


def test_edited_lines_draw_what_a_new_renderer_does():
    random, rig = np.random.default_rng(1), Rig()
    lines = rig.scene.add_lines([])

    def paths(count):
        made = [random.integers(-9, 9, (size, 3)) * 1.0 for size in random.integers(0, 6, count)]
        for path in made:
            path[random.random(len(path)) < 0.15] = np.nan
        return made

    for step in range(12):
        lines.append(paths=paths(5), width_px=random.random(5))
        some = random.choice(lines.ids, 3)
        lines.update(
            some[:2], paths=(new := paths(2)), color=[random.random((len(p), 3)) for p in new]
        )
        lines.update(some[1:], position=(step, 0, 0), scale=0.5, width_px=3)
        lines.update(some[:1], color=random.random(4), visible=step % 3)
        lines.remove(random.choice(lines.ids, 4))
        assert drawn_segments(rig) == drawn_segments(Rig(None, rig.scene))
    solid = [
        ~np.isnan(path[:, 0]) for path, on in zip(lines.paths, lines.visible, strict=True) if on
    ]
    assert len(drawn_segments(rig)) == sum((each[1:] & each[:-1]).sum() for each in solid) > 10


def test_a_long_line_is_culled_in_pieces_and_framed_by_its_points():
    rig = Rig()
    lines = rig.scene.add_lines(np.column_stack([np.arange(20_000) - 10_000.0, np.ones(20_000)]))
    assert lines.bounds().tolist() == [[-10_000, 1, 0], [9_999, 1, 0]]
    assert 80 < rig.frame().instances_drawn < 2_000 and pick(rig, 3.5, 1).index == 0
    lone = lines.append(paths=[[(0, 0, 0)]])
    rig.frame()
    assert rig.renderer.explain(lines, lone).parts[0].reason == "not drawable"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.add_points(XYZ, size_px=[1, 2, -3, 4]), "size_px row 2 is -3"),
        (lambda s: s.add_points(XYZ, radius=[1, np.nan, 1, 1]), "radius row 1 is nan"),
        (lambda s: s.add_points(XYZ, radius=[1, 2]), "radius has 2 rows, but position has 4"),
        (lambda s: s.add_points(XYZ, radius=1, size_px=2), "either size_px or radius"),
        (lambda s: s.add_points(XYZ, radius=1, scale=2), "either radius or scale"),
        (lambda s: s.add_points(np.zeros((2, 5))), r"position must be shaped"),
        (lambda s: s.add_arrows(XYZ, [(0, 0, 1), (np.inf, 0, 0)]), "vector row 1"),
        (lambda s: s.add_arrows(XYZ, UP, thickness=0), "thickness must be"),
        (lambda s: s.add_segments(XYZ, XYZ[:2]), "end has 2 rows, but start has 4"),
        (lambda s: s.add_lines([1, 2, 3]), r"paths must be.*\(3,\)"),
        (lambda s: s.add_lines([PATHS[0], "abc"]), "row 1 is 'abc'"),
        (lambda s: s.add_lines([PATHS[0], [(0, np.inf, 0)]]), "paths row 1 has the point"),
        (lambda s: s.add_lines(np.ma.masked_less(PATHS, 0)), "masked"),
        (lambda s: s.add_lines(PATHS, color=["red"] * 3), r"each line \(4\).*point \(20\); got 3"),
        (lambda s: s.add_lines(PATHS, width_px=[1, 2]), "width_px has 2 rows, but paths has 4"),
        (lambda s: s.add(cube(), direction=UP, rotation=(0, 0, 0, 1)), "either direction"),
        (lambda s: s.add(cube(), rotation=[np.eye(3), 2 * np.eye(3)]), "rotation row 1.*not scale"),
    ],
)
def test_bad_values_are_refused_by_name_and_row(call, message):
    scene = mm.Scene()
    with pytest.raises(ValueError, match=message):
        call(scene)
    assert not scene.sets


def test_a_misspelt_size_is_named():
    with pytest.raises(TypeError, match="'size'; did you mean 'size_px'"):
        mm.Scene().add_points(XYZ, size=3)


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("shape", [Points, Lines])
def test_a_large_model_of_points_or_lines_is_picked_by_its_marks(shape, orthographic):
    rig = Rig()
    rig.scene.camera.orthographic = orthographic
    ends = np.column_stack([np.arange(4000) // 2 - 1000, np.arange(4000) % 2, np.zeros(4000)])
    rig.scene.add(shape(ends), position=[(0, 0, 0), (0, 9, 0)], scale=(2, 3, 1))
    rig.frame()
    hit = pick(rig, 6.1, 12)
    assert hit.index == 1 and hit.point == pytest.approx((6, 12, 0), abs=0.01)
    assert pick(rig, 7, 12) is None and (pick(rig, 6, 1.5) is None) == (shape is Points)


def test_a_line_keeps_its_colours_only_with_as_many_points():
    lines = mm.Scene().add_lines(PATHS, color=np.ones((4, 5, 3)))
    lines.paths = PATHS + 1
    with pytest.raises(ValueError, match="row 0 needs 5 points"):
        lines.paths = PATHS[:, :2]
    assert (lines.paths[3] == PATHS[3] + 1).all()
