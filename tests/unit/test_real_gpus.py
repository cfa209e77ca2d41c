"""What Metal, Direct3D and tiled GPUs need of our calls, and a software rasteriser does not."""

import numpy as np
import pytest
from drawn import Rig, cube, field

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.testing import MockGL

UPLOADS = ("bufferData", "bufferSubData", "bufferSubDataRanges")


def instance_uploads(rig):
    return [c for c in rig.gl.commands if c.name in UPLOADS and c.args[0] == C.ARRAY_BUFFER]


@pytest.mark.parametrize(
    ("count", "fields"),
    [(1, {"position": (1, 2, 3)}), (100, {"position": (1, 2, 3)}), (30, {"visible": False})],
)
def test_edits_of_a_large_set_are_one_upload_into_new_storage_and_copies(count, fields):
    rig = Rig(culling=False)
    rocks = rig.scene.add(cube(), position=field(40_000, 100))
    rig.frame()
    rocks.update(rocks.ids[7], color="red")  # Which makes the staging buffer.
    rig.frame()
    rocks.update(rocks.ids[:: 40_000 // count][:count], **fields)
    rig.frame()
    assert [call.name for call in instance_uploads(rig)] == ["bufferData"]
    (copies,) = (call for call in rig.gl.commands if call.name.startswith("copyBufferSubData"))
    assert (len(copies.args[2]) if copies.name.endswith("Rows") else 1) == count
    assert np.allclose(rig.all("position"), rocks.position[rocks.visible], atol=1e-4)


def test_a_sets_buffers_are_static():
    rig = Rig()
    rig.scene.add(cube(), position=field(10, 10))
    rig.frame()
    usages = [call.args[2] for call in instance_uploads(rig) if call.name == "bufferData"]
    assert len(usages) == 2 + 1 and set(usages) == {C.STATIC_DRAW}


@pytest.mark.parametrize("shared", [False, True])
def test_the_first_vertex_provokes_unless_the_context_is_a_hosts(shared):
    rig = Rig(shared=shared)
    rig.scene.add(cube())
    rig.frame()
    provoking = rig.gl.draws[0].state.get(C.PROVOKING_VERTEX_WEBGL)
    assert provoking == (None if shared else C.FIRST_VERTEX_CONVENTION_WEBGL)


def test_float_targets_without_samples_fall_back_with_a_note():
    renderer = mm.Renderer(MockGL(limits={C.RGBA16F: 0}))
    renderer.render(mm.Scene(bloom=True))
    assert [problem.message[:18] for problem in renderer.problems] == ["msaa is 0, not 4: "]
    assert not any(each["samples"] for each in renderer.frame_graph()["resources"])


def test_samples_and_depths_are_invalidated_once_nothing_reads_them():
    rig = Rig(scene=mm.Scene(bloom=True, shadows=True))
    rig.scene.add(cube())
    rig.frame()
    steps = [
        "resolve" if name == "blitFramebuffer" else list(args[1])
        for name, args in rig.gl.commands
        if name in ("blitFramebuffer", "invalidateFramebuffer")
    ]
    color, glow = C.COLOR_ATTACHMENT0, C.COLOR_ATTACHMENT0 + 1
    assert steps == [[C.DEPTH_ATTACHMENT], "resolve", [glow], "resolve", [color]]
    assert rig.gl.getParameter(C.DRAW_FRAMEBUFFER_BINDING) == 0


def test_metal_is_kept_from_folding_the_eyes_two_floats():
    rig = Rig()
    rig.scene.add(cube())
    rig.frame()
    assert "isnan(" in rig.shown[0].draw.sources[0]


def test_an_array_with_more_layers_than_the_device_holds_is_cut_with_a_note():
    rig = Rig(gl=MockGL(limits={C.MAX_ARRAY_TEXTURE_LAYERS: 4}))
    layers = tuple(mm.Texture(pixels=np.full((2, 2, 4), 255, np.uint8)) for _ in range(6))
    rig.scene.add(cube(texture=layers), layer=5)
    rig.frame()
    assert rig.shown[0].draw.textures["mm_texture"].size[2] == 4
    assert ["4 of its 6 layers" in each.message for each in rig.renderer.problems] == [True]
