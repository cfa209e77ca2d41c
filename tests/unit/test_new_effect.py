"""An effect is one module, and one line that registers it."""

import sys

import pytest
from effects_kit import card, culled, frame, running
from wire_kit import Wire

import manymesh as mm
from manymesh.scene.effects import SETTINGS, Setting
from manymesh.scene.scene import contents_of
from manymesh.testing import MockGL

MODULE = """
from manymesh.render.effects.effect import Effect


class Sepia(Effect):
    def aim(self, needs):
        needs.offscreen = True

    def after_meshes(self, plan):
        glsl = "color.rgb = mix(color.rgb, color.g * vec3(1.0, 0.9, 0.7), share);"
        plan.add_filter("sepia", glsl, share=lambda settings: (settings.sepia,))
"""


@pytest.fixture
def sepia_scene(tmp_path, monkeypatch):
    (tmp_path / "sepia_effect.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)

    class SepiaScene(mm.Scene):
        sepia = Setting(0.0, lambda value, name: float(value), "sepia_effect.Sepia")

    yield SepiaScene
    del SETTINGS["sepia"]
    sys.modules.pop("sepia_effect", None)


def test_a_new_effect_is_checked_drawn_among_the_others_and_imported_only_when_on(sepia_scene):
    gl, scene = MockGL(), sepia_scene(bloom=True)
    renderer = mm.Renderer(gl)
    scene.add(card())
    frame(gl, renderer, scene)
    assert "sepia" in culled(renderer) and "sepia_effect" not in sys.modules
    with pytest.raises(ValueError, match="much"):
        scene.sepia = "much"

    for share in (0.25, 0.75):
        scene.sepia = share
        frame(gl, renderer, scene)
        assert running(renderer)[-2:] == ["tone map", "sepia"]
        assert (gl.draws[-1].framebuffer, gl.draws[-1].uniforms["share"]) == (0, share)
    assert renderer.frame_graph()["compiles"] == 2

    scene.sepia, scene.bloom = 0, False
    assert frame(gl, renderer, scene).draw_calls == 1
    assert gl.texture_memory == gl.renderbuffer_memory == 0


def test_its_setting_travels(sepia_scene):
    wire = Wire(sepia_scene())
    for share in (0.5, 0):
        wire.scene.sepia = share
        wire.send()
        assert contents_of(wire.copy).effects.sepia == share


def test_a_misspelt_setting_is_refused_with_the_right_names():
    with pytest.raises(TypeError, match=r"no setting 'shadow'; choose from .*shadows"):
        mm.Scene(shadow=True)
