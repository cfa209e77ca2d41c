import numpy as np
import pytest
from effects_kit import card, frame, mesh_draws, overlay_draws, stage

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.scene.overlay.recorder import StaleRecorderError
from manymesh.testing import MockGL

ICON = mm.Texture(pixels=np.full((2, 2, 4), 255, np.uint8))


def drawn(record, size=(200, 100), pixel_ratio=1, gl=None):
    gl, renderer, scene = stage(size, gl)
    renderer.pixel_ratio = pixel_ratio
    record(scene.overlay)
    frame(gl, renderer, scene)
    return overlay_draws(gl)


def boxes(draw):
    """x, y, width and height of upright quads."""
    return np.hstack([draw.attribute("quad_origin")[:, :2], draw.attribute("quad_axes")[:, ::3]])


def rasterized(gl):
    return [call.args for call in gl.calls if call.name == "rasterizeText"]


@pytest.mark.parametrize("in_one_call", [True, False])
def test_1000_labels_take_one_draw_and_each_glyph_is_rasterised_once(in_one_call):
    gl, renderer, scene = stage((2000, 2000))
    xyz = np.array([(x / 3 - 4, y / 5 - 4, 0) for x in range(25) for y in range(40)])
    names = [f"{number:03}" for number in range(1000)]
    if in_one_call:
        scene.overlay.label(names, xyz)
    else:
        for name, point in zip(names, xyz, strict=True):
            scene.overlay.label(name, point)

    stats = frame(gl, renderer, scene)

    assert [draw.instances for draw in gl.draws] == [4000]  # A plate and three digits each.
    assert len(rasterized(gl)) == 10
    assert stats.exempt_bytes + stats.uploaded_bytes == gl.buffer_bytes_received


def test_rows_of_icon_plate_and_text_merge_into_one_draw_per_texture():
    def record(o):
        for row in range(40):
            o.image(ICON, 0, row * 25, 20, 20)
            o.rect(22, row * 25, 100, 20)
            o.text("name", 24, row * 25)

    assert [draw.instances for draw in drawn(record, (200, 1000))] == [40, 200]


def test_overlapping_elements_and_strata_keep_their_order():
    def record(o):
        o.rect(0, 0, 10, 10)
        o.image(ICON, 5, 0, 10, 10)
        o.rect(12, 0, 10, 10)
        o.rect(50, 0, 10, 10)
        o.stratum()
        o.image(ICON, 80, 0, 10, 10)

    assert [boxes(draw)[:, 0].tolist() for draw in drawn(record)] == [[0, 50], [5], [12], [80]]


def test_scissors_follow_the_pose_the_anchor_and_the_pixel_ratio():
    def record(o):
        with o.pose((-40, 5), scale=2, anchor="top-right"), o.scissor(1, 2, 10, 10):
            with o.pose((5, 0)), o.scissor(0, 0, 50, 5):
                o.rect(0, 0, 30, 30)
            o.rect(11, 0, 5, 5)  # Wholly cut away.

    (draw,) = drawn(record, pixel_ratio=2)

    assert boxes(draw).tolist() == [[140, 10, 120, 120]]
    assert draw.attribute("quad_clip").tolist() == [[140, 18, 164, 30]]


@pytest.mark.parametrize("origin", [0, 10_000_000])
def test_a_label_sits_on_its_point_and_hides_behind_the_eye_or_past_its_distance(origin):
    gl, renderer, scene = stage((200, 100))
    scene.camera.follow((origin, 0, 0))
    scene.camera.fov_degrees = 90
    points = np.array([[4, 2, 0], [0, 0, 20], [0, 0, -95], [0, 0, -85]]) + np.array([origin, 0, 0])
    scene.overlay.label("x", points, background="#000", max_distance=100, offset=(0, -3))

    frame(gl, renderer, scene)

    (draw,) = gl.draws
    x, y, width, height = boxes(draw)[0]
    assert (x + width / 2, y + height) == pytest.approx((120, 37), abs=0.5)
    assert draw.attribute("quad_color")[:, 3].tolist() == [1, 1, 0.5, 0.5]


def test_text_is_rasterised_at_its_size_on_screen_in_a_font_that_cannot_be_misread():
    gl, renderer, scene = stage((400, 400))
    renderer.pixel_ratio = 2
    with scene.overlay.pose(scale=1.5):
        scene.overlay.text("a", 0, 0, size=10, bold=True, font="Font 3270, 'B'")
    frame(gl, renderer, scene)

    assert rasterized(gl) == [("a", 'bold 30px "Font 3270", "B", sans-serif')]


def test_lines_stack_and_align():
    (draw,) = drawn(lambda o: o.text("x\r\nxxx", 100, 0, size=20, align="top-right"))

    single, *_, last = boxes(draw)
    assert (last - single).tolist() == [0, 25, 0, 0] and draw.instances == 4


def test_nothing_visible_draws_nothing():
    def record(o):
        o.text("", 0, 0)
        o.text(" ", 0, 0)
        o.label([], [])
        o.rect(0, 0, 0, 5)
        o.image(ICON, -50, 0, 5, 5)
        o.view(mm.Camera(), 500, 0, 5, 5)
        with o.pose(scale=0):
            o.text("gone", 0, 0)

    assert not drawn(record)


def test_the_atlas_recycles_old_glyphs_and_grows_for_one_frame_that_needs_it():
    gl, renderer, scene = stage((4000, 4000))

    def show(first, count):
        for number in range(count):
            scene.overlay.text(chr(0x4E00 + first + number), number % 50, 0, size=60)
        frame(gl, renderer, scene)
        (draw,) = gl.draws
        assert len(np.unique(draw.attribute("quad_uv"), axis=0)) == count
        return draw.textures["image"].size[0]

    assert {show(first, 20) for first in range(0, 300, 20)} == {512}
    assert show(0, 300) > 512
    assert gl.live_objects()["texture"] == 1 and not gl.live_objects()["image"]


def test_a_glyph_that_can_never_fit_is_reported_and_the_rest_is_drawn():
    gl, renderer, scene = stage(gl=MockGL(limits={C.MAX_TEXTURE_SIZE: 2048}))
    scene.overlay.text("م" * 400, 0, 0, size=40)
    scene.overlay.text("ok", 0, 0)
    frame(gl, renderer, scene)

    assert [draw.instances for draw in gl.draws] == [2]
    assert "1 glyphs are left out" in renderer.problems[0].message


def test_images_are_freed_once_unused_and_a_missing_one_is_reported():
    gl, renderer, scene = stage()
    for _ in range(5):
        scene.overlay.image(mm.Texture(name="logo.png"), 0, 0, 9, 9)
        frame(gl, renderer, scene)
    assert gl.live_objects()["texture"] <= 2
    assert [problem.file for problem in renderer.problems] == ["logo.png"]

    for _ in range(2):
        frame(gl, renderer, scene)
    assert not gl.live_objects()["texture"]


@pytest.mark.parametrize("instancing", [True, False])
def test_a_view_draws_what_its_own_camera_sees(instancing):
    gl, renderer, scene = stage(instancing=instancing)
    scene.add(card(2))
    scene.add(card(3), position=(500, 0, 0))
    scene.draw(card(4), position=(500, 0, 0))
    camera = mm.Camera()
    camera.look_at((500, 0, 0), eye=(500, 0, 5))
    scene.overlay.view(camera, 0, 0, 32, 20)

    stats = frame(gl, renderer, scene)

    seen = sorted((draw.count // 3, draw.framebuffer != 0) for draw in mesh_draws(gl))
    assert seen == [(2, False), (3, True), (4, True)]
    assert gl.draws[-1].textures["image"].size[:2] == (32, 20)
    assert stats.instances_drawn == 1 and renderer.pick(32, 24).index == 0


def test_the_overlay_is_reset_by_a_frame_even_one_that_fails():
    gl, renderer, scene = stage()
    kept = scene.overlay
    kept.rect(0, 0, 5, 5)
    gl.fail_next("drawArraysInstanced", KeyError())
    with pytest.raises(KeyError):
        renderer.render(scene)

    with pytest.raises(StaleRecorderError):
        kept.rect(0, 0, 5, 5)
    assert frame(gl, renderer, scene).draw_calls == 0


def test_a_still_overlay_follows_the_canvas_and_labels_follow_the_camera():
    gl, renderer, scene = stage((200, 100))

    def left_edge(record):
        with scene.overlay.pose(anchor="top"):
            record(scene.overlay)
        frame(gl, renderer, scene)
        return boxes(gl.draws[0])[0, 0]

    assert [left_edge(lambda o, x=x: o.rect(x, 0, 9, 9)) for x in (0, 0, 5)] == [100, 100, 105]
    renderer.size = 300, 100
    assert left_edge(lambda o: o.rect(5, 0, 9, 9)) == 155
    before = left_edge(lambda o: o.label("x", (0, 0, 0)))
    scene.camera.pan(0.2, 0)
    assert left_edge(lambda o: o.label("x", (0, 0, 0))) == before - 20


def test_a_blur_over_a_host_s_own_framebuffer_is_left_out_with_a_reason():
    gl, renderer, scene = stage(shared=True)
    color, host = gl.createRenderbuffer(), gl.createFramebuffer()
    gl.bindRenderbuffer(C.RENDERBUFFER, color)
    gl.renderbufferStorageMultisample(C.RENDERBUFFER, 4, C.RGBA8, 64, 48)
    gl.bindFramebuffer(C.FRAMEBUFFER, host)
    gl.framebufferRenderbuffer(C.FRAMEBUFFER, C.COLOR_ATTACHMENT0, C.RENDERBUFFER, color)
    scene.overlay.stratum(blur=4)
    scene.overlay.text("above", 0, 0, color=[1, 0, 0])
    frame(gl, renderer, scene)

    assert [draw.framebuffer for draw in gl.draws] == [host]
    assert "blur is left out" in renderer.problems[0].message


@pytest.mark.parametrize(("kinds", "most_draws"), [(1, 1), (15, 1), (40, 100)])
def test_icons_that_overlap_their_text_share_draws(kinds, most_draws):
    icons = [mm.Texture(pixels=np.full((2, 2, 3), kind, np.uint8)) for kind in range(kinds)]
    gl, scene = mm.testing.MockGL(), mm.Scene()
    chosen = np.random.default_rng(0).integers(kinds, size=1000).tolist()
    for kind in chosen:
        scene.overlay.image(icons[kind], 10, 10, 16, 16)
        scene.overlay.text("7", 12, 12)
    assert mm.Renderer(gl).render(scene).draw_calls <= most_draws
    shown = [
        draw.textures[f"image{place}"].pixels()[0, 0, 0, 0] if place else "text"
        for draw in gl.draws
        for place in (draw.attribute("quad_origin")[:, 2] // 8).astype(int).tolist()
    ]
    assert shown == [each for kind in chosen for each in (kind, "text")]
