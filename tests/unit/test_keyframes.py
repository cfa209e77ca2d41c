"""`set.animate`. tests/browser/test_motion_pixels.py holds the shader to the same poses."""

import numpy as np
import pytest
from drawn import Rig, along_x, cube, field, has_module
from wire_kit import Wire, saved_and_loaded

from manymesh.render.deform import keyframe_table
from manymesh.scene.scene import contents_of

RISE = np.array([0, 1.0, 0])


def rising(count=3, frames=5):
    """Instance i is at x = 3 i, and rises by 1 with each keyframe."""
    return along_x(3 * np.arange(count)) + np.arange(frames)[:, None, None] * RISE


def about_z(degrees):
    half = np.radians(degrees) / 2
    return np.stack([0 * half, 0 * half, np.sin(half), np.cos(half)], axis=-1)


def at(rig, instances, t, row=0):
    rig.scene.seek(t)
    rig.frame()
    return rig.renderer.explain(instances, instances.ids[row])


def animated(count=3, options=(), **arguments):
    rig = Rig(**dict(options))
    cubes = rig.scene.add(cube(), position=np.zeros((count, 3)))
    cubes.animate(**({"position": rising(count), "fps": 2} | arguments))
    return rig, cubes


def shader_shift(draw, row):
    """What the shader adds to the position of an instance, when only that is animated."""
    texels = draw.textures["mm_keyframes"].pixels().reshape(-1, 4)
    first, second, blend, _ = draw.uniforms["mm_keyframe_moment"].tolist()
    start, rows = (
        int(draw.uniforms["mm_keyframe_shape"][2]),
        int(draw.uniforms["mm_keyframe_rows"][0]),
    )
    a, b = (texels[start + int(place) * rows + row, :3] for place in (first, second))
    return a + (b - a) * blend


@pytest.mark.parametrize("instancing", [True, False])
@pytest.mark.parametrize(
    ("loop", "t", "height"),
    [(True, 0.75, 1.5), (True, 2, 4), (True, 2.25, 0.5), (False, 9, 4), (False, -1, 0)],
)
def test_keyframe_k_is_at_k_over_fps(loop, t, height, instancing):
    rig, cubes = animated(options={"instancing": instancing}, loop=loop)

    assert at(rig, cubes, t, row=2).matrix[:3, 3] == pytest.approx([6, height, 0])


def test_times_may_be_uneven_and_rotations_take_the_short_way_at_an_even_pace():
    rig, cubes = animated(position=None, fps=None, times=[1, 2, 6], rotation=about_z([0, 20, 260]))

    x_axes = [at(rig, cubes, t).matrix[:2, 0] for t in (0.5, 3)]

    assert [np.degrees(np.arctan2(y, x)) for x, y in x_axes] == pytest.approx([0, -10], abs=1e-3)


def test_scale_and_colour_blend_and_a_fading_instance_is_sorted():
    colors = [["#ff0000", "#ff0000"], ["#0000ff", "#ff000000"]]
    rig, cubes = animated(2, position=None, scale=[1, 3], color=colors, fps=1)

    solid, fading = (at(rig, cubes, 0.5, row) for row in (0, 1))

    assert np.diag(solid.matrix) == pytest.approx([2, 2, 2, 1])
    assert solid.color == pytest.approx((0.5, 0, 0.5, 1), abs=0.01)
    assert [each.parts[0].path for each in (solid, fading)] == ["instanced", "sorted"]
    assert at(rig, cubes, 0.75, 1).color[3] == pytest.approx(0.25, abs=0.01)
    assert rig.shown[-1].color[0, 3] == 64


def test_a_frame_uploads_nothing_and_a_paused_one_is_not_needed():
    rig, _ = animated(3000, {"eye": (0, 0, 20000)})
    rig.frame(), rig.frame()

    for _ in range(3):
        assert not rig.renderer.needs_frame(rig.scene)
        rig.scene.step(0.3)
        assert rig.renderer.needs_frame(rig.scene)
        stats = rig.frame()

    assert (stats.uploaded_bytes, stats.exempt_bytes, stats.draw_calls) == (0, 0, 1)
    assert not [call for call in rig.gl.calls if "SubData" in call.name or "SubImage" in call.name]
    assert shader_shift(rig.gl.draws[0], 2999) == pytest.approx([0, 1.8, 0])


def test_culling_picking_and_levels_of_detail_see_the_moved_pose():
    rig = Rig(eye=(0, 0, 5), size=(100, 100))
    cubes = rig.scene.add(cube(), lod=[(cube(), 5)])
    cubes.animate(position=[(500, 0, 0), (0, 0, -300), (0, 0, 0)], fps=1)

    assert at(rig, cubes, 0).matrix[0, 3] == 500 and rig.renderer.pick(50, 50) is None
    assert at(rig, cubes, 1).level == 1
    report = at(rig, cubes, 2)

    assert report.drawn and report.level == 0
    assert rig.renderer.pick(50, 50).point == pytest.approx((0, 0, 0.5))
    assert cubes.bounds().tolist() == [[-0.5, -0.5, -300.5], [500.5, 0.5, 0.5]]


def test_light_meshes_stay_in_the_order_of_their_keyframes_until_most_are_out_of_view():
    rig, places = Rig(eye=(0, 330, 1)), field(4000, 160)
    rig.scene.add(cube(), position=places).animate(position=[places, places + RISE], fps=1)

    def settled():
        return [rig.frame().instances_drawn for _ in range(40)][-1]

    assert settled() == 4000
    assert np.concatenate([each.serial for each in rig.shown]).tolist() == [*range(4000)]
    rig.scene.camera.look_at((0, 0, 0), eye=(0, 20, 1))
    assert settled() < 1000


def test_the_shadow_map_follows_the_time():
    rig, _ = animated()
    rig.scene.shadows = True
    rig.frame(), rig.frame()

    def casters():
        rig.frame()
        return [draw for draw in rig.gl.draws if has_module(draw, "output/depth")]

    assert not casters()
    rig.scene.step(0.25)
    assert shader_shift(casters()[0], 0) == pytest.approx([0, 0.5, 0])


def test_instances_keep_their_keyframes_through_edits_and_new_ones_stay_still():
    rig = Rig()
    cubes = rig.scene.add(cube(), position=np.zeros((7, 3)))
    cubes.remove(cubes.ids[[0, 3]])
    cubes.animate(position=rising(5), fps=1)
    rig.frame()
    cubes.remove(cubes.ids[:4])
    cubes.append(position=(-9, 0, 0))
    cubes.scale = 2

    old, new = (at(rig, cubes, 1.5, row).matrix for row in (0, 1))

    assert (old[:3, 3].tolist(), new[:3, 3].tolist(), old[0, 0]) == ([12, 1.5, 0], [-9, 0, 0], 2)
    cubes.animate()
    assert at(rig, cubes, 1.5).matrix[:3, 3].tolist() == [0, 0, 0]
    assert contents_of(rig.scene).length is None


def test_positions_keep_their_precision_far_from_the_origin():
    far = np.array([5e6, 0, 4e6])
    rig, cubes = animated(position=rising() / 1000 + far)

    assert at(rig, cubes, 0.5, 1).matrix[:3, 3] - far == pytest.approx([0.003, 0.001, 0], abs=1e-6)


@pytest.mark.parametrize("scale", [[(1, 1, 1), (-3, 1, 1)], [(-1, 1, 1), (-2, 1, 1)]])
def test_a_mirrored_pose_is_drawn_with_the_other_winding(scale):
    rig, cubes = animated(1, position=None, scale=scale, fps=1)

    at(rig, cubes, 0.75)

    assert [each.clockwise for each in rig.shown] == [True]


def test_a_long_recording_streams_a_window_inside_the_budget(monkeypatch):
    monkeypatch.setattr(keyframe_table, "LIMIT_BYTES", 1_000_000)
    count, budget = 4096, 50_000
    rig, cubes = animated(count, {"upload_budget": budget}, position=rising(count, 40), fps=1)
    frames = []
    for _ in range(150):
        rig.scene.step(0.2)
        frames.append(rig.frame())

    assert max(frame.uploaded_bytes for frame in frames) <= budget
    assert not any(frame.pending for frame in frames[20:])
    assert shader_shift(rig.gl.draws[0], 7) == pytest.approx([0, 30, 0])
    assert rig.gl.draws[0].textures["mm_keyframes"].pixels().nbytes < 1_000_000

    # After a jump it holds its pose, for the picture and for explain, until the keyframes are in.
    report = at(rig, cubes, 3.5)
    assert rig.scene.stats.pending == count and report.matrix[1, 3] == pytest.approx(30)
    assert shader_shift(rig.gl.draws[0], 7) == pytest.approx([0, 30, 0])
    while rig.scene.stats.pending:
        rig.frame()
    assert shader_shift(rig.gl.draws[0], 7) == pytest.approx([0, 3.5, 0])


def test_keyframes_come_back_after_a_lost_context_and_go_with_their_set():
    rig, cubes = animated()
    at(rig, cubes, 1)
    rig.gl.lose_context()
    rig.gl.restore_context()

    at(rig, cubes, 1)
    texture = rig.gl.draws[0].textures["mm_keyframes"].handle
    assert shader_shift(rig.gl.draws[0], 1) == pytest.approx([0, 2, 0])
    rig.scene.remove(cubes)
    rig.frame()
    assert ("deleteTexture", (texture,)) in rig.gl.calls


def test_each_kind_of_set_is_animated_by_its_own_fields():
    rig, path = Rig(), rising(2, 3)
    scene = rig.scene
    points, arrows = scene.add_points(path[0]), scene.add_arrows(path[0], RISE)
    bonds, lines = scene.add_segments(path[0], path[1]), scene.add_lines(np.array([path[0]] * 2))
    many = scene.add([cube(), cube()])
    for each in points, lines, many:
        each.animate(position=path, color=["red", "green", "blue"], fps=1)
    arrows.animate(vector=[RISE, 2 * RISE, 3 * RISE], fps=1)
    bonds.animate(start=path, end=2 * path + RISE, fps=1)

    for each in points, lines, many, bonds:
        assert at(rig, each, 1.5, row=1).matrix[:3, 3] == pytest.approx([3, 1.5, 0])
    assert at(rig, arrows, 1.5).matrix[:3, 2] == pytest.approx(2.5 * RISE, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"position": rising(4)}, "keyframe 0: position has 4 rows, but the set has 3"),
        ({"position": np.where(rising() == 2, np.inf, 0)}, "keyframe 2: position row 0"),
        ({"position": 3}, "a value for each keyframe"),
        ({"position": rising(), "scale": [1, 2]}, "same number of keyframes"),
        ({"position": rising(), "fps": 0}, "fps must be a positive"),
        ({"position": rising(), "fps": 1, "times": range(5)}, "either fps or times"),
        ({"position": rising(), "times": [0, 1, 1, 2, 3]}, "times row 2"),
        ({"position": rising(), "times": [0, 1]}, "5 keyframes, but times has 2"),
        ({"layer": [0, 1]}, "move, turn, size, colour and hide"),
    ],
)
def test_bad_keyframes_are_refused_and_change_nothing(arguments, message):
    rig, cubes = animated()

    with pytest.raises(ValueError, match=message):
        cubes.animate(**arguments)

    assert contents_of(rig.scene).length.keyframes_s.tolist() == [0, 0.5, 1, 1.5, 2]


def test_positions_that_lack_the_axis_of_time_give_a_warning():
    with pytest.warns(UserWarning, match="3 keyframes that put every instance in one") as caught:
        animated(position=rising()[0])

    assert caught[0].filename.endswith("test_keyframes.py")


def test_keyframes_are_copied_and_cross_the_wire_once():
    wire, position = Wire(), rising(200)
    cubes = wire.scene.add(cube(), position=position[0])
    wire.send()
    cubes.animate(position=position, color=["red"] * 5, times=[0, 1, 2, 3, 5], loop=False)
    position[:] = 0
    wire.send()
    cubes.name = "renamed"

    assert wire.send() < 500
    for copy in wire.copy, saved_and_loaded(wire.scene):
        assert at(Rig(scene=copy), copy.sets[0], 4, row=1).matrix[:3, 3].tolist() == [3, 3.5, 0]
        assert (contents_of(copy).length.end_s, contents_of(copy).length.loops) == (5, False)
    cubes.animate()
    wire.send()
    assert contents_of(wire.copy).length is None
