import struct

import numpy as np
import pytest
from drawn import Rig, along_x, cube, pane

import manymesh as mm
from manymesh.gl.commands import encode
from manymesh.gl.state import CachedGL
from manymesh.gpu.device import Device
from manymesh.gpu.layout import Attribute, Layout


def png_header(width, height):
    return mm.Texture(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II5x", width, height))


def busy_rig():
    rig = Rig(scene=mm.Scene(shadows=True, bloom=True, sky=True))
    rocks = rig.scene.add(cube(texture=png_header(64, 64)), position=along_x(range(3)))
    glass = pane(alpha_mode="blend")

    @rig.scene.on_frame
    def queue(t, dt):
        rig.scene.draw(glass, position=(9, 0, 0))
        rig.scene.overlay.text("hello", 0, 0)

    return rig, rocks


def stepped(rig):
    rig.scene.step(0)
    return rig.frame()


def test_fifty_reloads_leak_nothing():
    rig, _ = busy_rig()
    stepped(rig)
    before = rig.gl.live_objects()
    for _ in range(50):
        rig.renderer.reload()
        assert not +rig.gl.live_objects()
        stepped(rig)
    assert (rig.gl.live_objects(), rig.xs()) == (before, [0, 1, 2, 9])


def test_an_old_handle_says_why_it_is_invalid_and_is_never_drawn():
    rig, model = Rig(), cube()
    handle = rig.renderer.handle(model)
    rig.scene.add(handle)
    assert (handle.valid, handle.reason, rig.frame().instances_drawn) == (True, None, 1)
    rig.renderer.reload()
    rig.scene.draw(handle.groups["default"], unlit=True)
    assert not handle.valid and "reloaded" in handle.reason
    assert rig.frame().draw_calls == 0
    assert [each.reason for each in rig.renderer.explain()] == [mm.Reason.STALE_HANDLE] * 2
    rig.scene.draw(rig.renderer.handle(model))
    assert rig.frame().instances_drawn == 1


def test_a_lost_context_is_rebuilt_with_the_edits_made_meanwhile():
    rig, rocks = busy_rig()
    stepped(rig)
    before = rig.gl.live_objects()
    rig.renderer.upload_budget = 100
    rig.gl.lose_context()
    rocks.position[0, 0] = -4
    rocks.remove(rocks.ids[1])
    assert stepped(rig).draw_calls == 0
    rig.gl.restore_context()
    assert stepped(rig).uploaded_bytes == 12
    assert (rig.xs(), rig.gl.live_objects()) == ([-4, 2, 9], before)


def test_what_is_no_longer_used_leaves_the_gpu():
    rig, kept = Rig(), cube()
    rig.scene.on_frame(lambda t, dt: rig.scene.draw(kept))
    stepped(rig)
    before = rig.gl.live_objects()
    rocks = rig.scene.add(cube(texture=png_header(8, 8)))
    stepped(rig)
    rig.scene.remove(rocks)
    rig.scene.draw(cube())
    for _ in range(240):
        stepped(rig)
    assert rig.gl.live_objects() - before == {"sampler": 1, "program": 1}


def test_a_missing_or_broken_texture_shows_a_placeholder_and_a_problem():
    rig = Rig()
    rig.scene.add(cube(texture=mm.Texture(name="gone.png")))
    rig.scene.add(cube(texture=mm.Texture(b"not an image", "broken.png")))
    rig.frame()
    assert [problem.file for problem in rig.renderer.problems] == ["gone.png", "broken.png"]
    for draw in rig.gl.draws:
        assert draw.textures["mm_texture"].pixels()[0, 0, 0].tolist() == [255, 0, 255, 255]
    assert len(rig.gl.draws) == 2


def test_only_the_first_picture_waits_for_its_textures():
    rig = Rig()
    decoded, rig.gl.imageSize = rig.gl.imageSize, lambda image: decoded(image) if ready else None
    rig.renderer = mm.Renderer(rig.gl)
    rig.scene.add(cube(texture=png_header(8, 8)))
    ready = False
    assert (rig.frame().images_pending, rig.frame().draw_calls) == (1, 0)
    ready = True
    assert rig.frame().draw_calls == 1
    rig.scene.add(cube(texture=png_header(8, 8)))
    ready = False
    assert (rig.frame().images_pending, rig.frame().draw_calls) == (1, 2)


def test_differently_painted_copies_stay_one_draw():
    layers = [mm.Texture(pixels=np.full((n, n, 3), n, np.uint8)) for n in (2, 4, 8)]
    rig = Rig()
    rig.scene.add(cube(texture=layers), position=along_x(range(3)), layer=[2, 0, 1])
    assert rig.frame().draw_calls == 1
    (draw,) = rig.gl.draws
    assert draw.attribute("mm_layer").tolist() == [2, 0, 1]
    assert draw.textures["mm_texture"].pixels()[:, 7, 7, 0].tolist() == [2, 4, 8]


@pytest.mark.parametrize("queued", [False, True])
def test_a_large_texture_shrinks_with_distance_and_frees_its_memory(queued):
    rig, model = Rig(), cube(texture=png_header(4096, 2048))
    rig.scene.on_frame(lambda t, dt: rig.scene.draw(model)) if queued else rig.scene.add(model)
    widths = []
    for distance in 1.5, 3.2, 100, 3.2, 3.3, 3.2, 1.5:
        rig.scene.camera.eye = (0, 0, distance)
        stats = stepped(rig)
        width, height, _ = rig.gl.draws[0].textures["mm_texture"].size
        assert rig.gl.texture_memory == pytest.approx(width * height * 16 / 3, rel=0.01)
        assert stats.texture_bytes == pytest.approx(rig.gl.texture_memory, rel=0.01)
        widths.append(width)
    assert widths == [4096, 1024, 512, 1024, 1024, 1024, 4096]


def test_a_shader_error_names_the_hook_and_its_line_and_leaks_nothing():
    def failing_rig():
        rig = Rig()
        rig.scene.add(cube(name="leaf", vertex_hook="position.x += 1.0;\nposition.y += 2.0;"))
        return rig

    rig = failing_rig()
    rig.frame()
    line = rig.gl.draws[0].sources[0].splitlines().index("position.y += 2.0;") + 1
    rig = failing_rig()
    rig.gl.fail_next("compileShader", f"ERROR: 0:{line}: 'y' : no such field")
    with pytest.raises(mm.ShaderError, match="vertex_hook of material 'leaf', line 2: 'y'"):
        rig.frame()
    assert not rig.gl.live_objects()["program"] + rig.gl.live_objects()["shader"]


def test_a_layout_that_disagrees_with_its_shader_is_refused():
    device = Device(CachedGL(mm.testing.MockGL()))
    snippets = {
        "v": ("v", "layout(location = 1) in vec3 at;\nvoid main() { gl_Position = at.xyzz; }"),
        "f": ("f", "out vec4 color;\nvoid main() { color = vec4(1.0); }"),
    }
    with pytest.raises(mm.ShaderError, match="'at'"):
        device.program("v", "f", (), (Layout(((Attribute("at", "vec3"),),)),), snippets)


def test_every_transfer_of_a_frame_comes_before_its_first_pass():
    rig = Rig(scene=mm.Scene(shadows=True, bloom=True, sky=True, fog=(9, 99)))
    rig.scene.add(cube(), position=along_x(range(3)), color=["red", "red", "#00f8"])
    rig.scene.draw(cube(), position=(0, 2, 0))
    rig.scene.overlay.text("Depot", 0, 0)
    rig.scene.overlay.view(mm.Camera(), 0, 0, 64, 64)
    rig.frame()
    names = [call.name for call in rig.gl.calls]
    assert names.count("replay") == 1 and names[-1] == "replay"
    assert not any(name.startswith(("drawArrays", "drawElements", "clear")) for name in names)
    names = [call.name for call in rig.gl.commands][::-1]
    last_upload = names.index("bufferSubData")
    assert not any(name.startswith(("drawArrays", "drawElements")) for name in names[last_upload:])
    with pytest.raises(AttributeError, match="readPixels cannot be recorded"):
        encode.readPixels(0, 0, 0)
