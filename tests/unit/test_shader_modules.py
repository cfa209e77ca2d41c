"""Programs are composed of modules, and hold only those that a draw needs."""

import pytest
from drawn import Rig, has_module

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL
from manymesh.gpu.block import UniformBlock
from manymesh.gpu.device import Device
from manymesh.gpu.geometry import vertex_layout
from manymesh.gpu.layout import Attribute
from manymesh.gpu.module import Module, resolved
from manymesh.render.assets.batch import Batch, BatchKey
from manymesh.render.assets.uniforms import LiveUniforms
from manymesh.render.declarations import DECLARATIONS
from manymesh.render.shading import inputs
from manymesh.render.shading.variant import Style, Variant

PLAIN = Style((), None, True)
TRIANGLE = mm.Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])
SPIN = Module(
    "the spin",
    "#slot vertex\nuniform sampler2D spins;\n"
    "#slot deform\nmm_instance.rotation = texelFetch(spins, ivec2(0), 0);",
    gives=("mm_rotation",),
)


class Shop:
    """Builds programs for a triangle, and keeps the last one's sources."""

    def __init__(self, **material):
        self.gl, material = mm.testing.MockGL(), mm.Material(**material)
        device = Device(CachedGL(self.gl), DECLARATIONS)
        live = LiveUniforms(device.values, material.uniforms)
        self.batch = Batch(device, 0, BatchKey.of(material, TRIANGLE), material, live)

    def program(self, *attributes, uniforms=(), style=PLAIN, **variant):
        layout = inputs.instance_layout(tuple((each,) for each in attributes), uniforms)
        return self.batch.pipeline(Variant(layout, style, **variant)).program

    @property
    def vertex_source(self):
        return [call.args[1] for call in self.gl.calls if call.name == "shaderSource"][-2]


@pytest.mark.parametrize(
    ("attribute", "code"),
    [
        (Attribute("mm_rotation", "vec4"), "cross(q.xyz"),
        (Attribute("mm_scale", "vec3"), "mm_apply_scale(mm_instance"),
        (inputs.LINEAR, "mm_apply(mm_instance"),
        (inputs.COLOR, "srgb(mm_instance"),
        (inputs.LIGHT, "mm_v_levels"),
        (inputs.TAG, "mm_select"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_an_input_is_an_attribute_or_a_uniform_or_leaves_no_code(attribute, code):
    shop = Shop()

    shop.program(inputs.POSITION)
    assert code not in shop.vertex_source
    assert shop.program(inputs.POSITION, attribute).location(attribute.name) < 0
    assert f"layout(location = 3) in {attribute.glsl_type} {attribute.name};" in shop.vertex_source
    assert code in shop.vertex_source
    assert shop.program(inputs.POSITION, uniforms=(attribute,)).location(attribute.name) >= 0
    assert code in shop.vertex_source


def test_instance_locations_follow_those_that_the_mesh_uses():
    layout = inputs.instance_layout(((inputs.MATRIX, inputs.COLOR),))

    firsts = [layout.after(vertex_layout(has, has)).inputs["mm_color"][0] for has in (False, True)]

    assert firsts == [6, 8]


def test_a_new_deformer_brings_its_code_its_sampler_and_what_its_changes_need():
    shop = Shop()

    program = shop.program(inputs.POSITION, deformers=(SPIN,))

    assert shop.vertex_source.count("cross(q.xyz, point)") == 1
    assert program is shop.program(inputs.POSITION, deformers=(SPIN._replace(),), mirrored=True)
    assert program is not shop.program(inputs.POSITION)
    assert program.texture("spins", 0) and not program.texture("mm_keyframes", 0)


def test_a_passes_samplers_keep_their_units_in_programs_that_lack_them():
    block = UniformBlock("Haze", haze="vec4")
    text = '#slot fragment\n#include "Haze"\nuniform sampler2D noise;\n'
    text += "#slot output\ncolor *= haze * texture(noise, vec2(0.0));"
    haze = Module("haze", text, only_with="sunlit", blocks=(block,), pass_samplers=("noise",))
    style = PLAIN._replace(effects=(haze,))

    for light_mode, expected in ("world", [0, 1]), ("unlit", [1]):
        shop = Shop(light_mode=light_mode)
        shop.program(inputs.POSITION, style=style, deformers=(SPIN,))
        units = [call.args[1] for call in shop.gl.calls if call.name == "uniform1i"]
        assert sorted(units) == expected
    assert style.unit("noise") == 0


def test_modules_come_once_after_what_they_need_and_only_where_they_apply():
    shared, giving = Module("shared"), Module("giving", gives=("gift",))
    modules = [
        Module("first", needs=(shared, Module("spare", unless="gift"))),
        Module("second", needs=(shared,), only_with="an input"),
        Module("absent", needs=(Module("unneeded"),), only_with="another input"),
        giving,
    ]

    names = [each.name for each in resolved(modules, ["an input"])]

    assert names == ["shared", "first", "second", "giving"]


def test_a_mistake_in_a_module_names_its_file_and_line():
    broken = Module("the wobble", "// Wobbles.\n#slot vertex\nuniform wibble amount;")
    with pytest.raises(mm.ShaderError, match="the wobble, line 3: 'wibble'"):
        Shop().program(inputs.POSITION, deformers=(broken,))
    with pytest.raises(mm.ShaderError, match="no slot 'deforms'"):
        Shop().program(inputs.POSITION, deformers=(Module("typo", "#slot deforms\nuv.x++;"),))


@pytest.mark.parametrize(
    ("msaa", "shared", "discards"), [(4, False, False), (0, False, True), (4, True, True)]
)
def test_a_points_corners_are_discarded_unless_samples_can_drop_them(msaa, shared, discards):
    rig = Rig(scene=mm.Scene(msaa=msaa), shared=shared)
    rig.scene.add_points([(0, 0, 0)])
    rig.frame()

    (draw,) = [each for each in rig.gl.draws if each.mode == C.POINTS]
    assert has_module(draw, "discard/uncovered") == discards
