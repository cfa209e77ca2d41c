import numpy as np
import pytest
from robot_kit import link, read, urdf

import manymesh as mm

PNG = b"\x89PNG\r\n\x1a\n" + bytes(30) + b"IEND"
INPUTS = '<input semantic="VERTEX" source="#v" offset="0"/>'
QUAD = f'<polylist material="paint">{INPUTS}<vcount>4</vcount><p>0 1 2 3</p></polylist>'
BOUND = '<bind_material><instance_material symbol="paint" target="#m"/></bind_material>'
USE = f'<instance_geometry url="#g">{BOUND}</instance_geometry>'


def source(name, stride, values):
    accessor = f'<technique_common><accessor stride="{stride}"/></technique_common>'
    return f'<source id="{name}"><float_array>{values}</float_array>{accessor}</source>'


def collada(faces=QUAD, nodes=f'<node name="plate">{USE}</node>', asset="", look="", more=""):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset>{asset}</asset>{more}
<library_effects><effect id="e"><profile_COMMON>
  <newparam sid="surface"><surface type="2D"><init_from>i</init_from></surface></newparam>
  <newparam sid="sampler"><sampler2D><source>surface</source></sampler2D></newparam>
  <technique><phong>{look}</phong></technique>
</profile_COMMON></effect></library_effects>
<library_images><image id="i"><init_from>my%20skin.png</init_from></image></library_images>
<library_materials><material id="m" name="paint"><instance_effect url="#e"/></material>
</library_materials>
<library_geometries><geometry id="g"><mesh>
  {source("p", 3, "0 0 0 2 0 0 2 1 0 0 1 0")}{source("n", 3, "0 0.6 0.8")}
  {source("t", 2, "0 0 1 0.25")}
  <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>{faces}
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene>
</COLLADA>"""


TEXTURED = collada(
    f'<triangles material="paint">{INPUTS}<input semantic="NORMAL" source="#n" offset="1"/>'
    '<input semantic="TEXCOORD" source="#t" offset="2"/><p>0 0 0 1 0 1 2 0 1</p></triangles>',
    look='<diffuse><texture texture="sampler"/></diffuse>',
)


def load(text, beside=None):
    return read(text, beside, "a.dae")


@pytest.mark.parametrize(
    "faces",
    [
        QUAD,
        f"<triangles>{INPUTS}<p>0 1 2\n0 2 3</p></triangles>",
        f"<polygons>{INPUTS}<p>0 1 2</p><p>0 2 3</p></polygons>",
        f"<trifans>{INPUTS}<p>0 1 2 3</p></trifans>",
        f"<tristrips>{INPUTS}<p>0 1 3 2</p></tristrips>",
    ],
)
def test_each_kind_of_faces_gives_the_plate(faces):
    model = load(collada(faces))

    assert (model.triangles, model.area, [*model.groups]) == (2, 2, ["plate"])
    assert (model.parts[0].mesh.normals == (0, 0, 1)).all()


def test_nodes_units_and_copies_place_it():
    shifted = "<matrix>1 0 0 0 0 1 0 0 0 0 1 5 0 0 0 1</matrix>"
    nodes = f"""<node><translate>10 0 0</translate><rotate>0 0 1 90</rotate><scale>2 1 1</scale>
        <instance_node url="#c"/><node>{shifted}<instance_node url="#c"/></node></node>"""
    library = f'<library_nodes><node id="c">{USE}</node></library_nodes>'

    model = load(collada(nodes=nodes, asset='<unit meter="0.1"/>', more=library))

    assert model.bounds == pytest.approx(np.array([(0.9, 0, 0), (1, 0.4, 0.5)]), abs=1e-6)
    assert [part.copies for part in model.parts] == [2]


def test_it_is_turned_upright_by_itself_but_not_in_a_robot():
    text = collada(asset="<up_axis>Z_UP</up_axis>")
    robot = read(urdf(link("a", '<mesh filename="a.dae"/>', "")), {"a.dae": text})

    assert load(text).bounds == pytest.approx(np.array([(0, 0, -1), (2, 0, 0)]), abs=1e-6)
    assert robot.bounds.tolist() == [[0, 0, 0], [2, 1, 0]]


def test_normals_uvs_and_the_texture_are_kept():
    (part,) = load(TEXTURED, {"my skin.png": PNG}).parts

    assert part.mesh.normals == pytest.approx(np.tile((0, 0.6, 0.8), (3, 1)))
    assert part.mesh.uvs[part.mesh.indices[0]].tolist() == [[0, 1], [1, 0.75], [1, 0.75]]
    assert part.material.texture.data == PNG
    assert "'my skin.png' is missing" in load(TEXTURED).problems[0].message


@pytest.mark.parametrize(
    ("mode", "color", "amount", "alpha"),
    [
        ("A_ONE", "1 1 1 1", 0.25, 0.25),
        ("RGB_ZERO", "1 1 1 1", 0.25, 0.75),
        ("A_ONE", "0 0 0 1", 0, 1),
    ],
)
def test_colour_and_transparency(mode, color, amount, alpha):
    look = f"""<diffuse><color>1 0.5 0 1</color></diffuse>
        <transparent opaque="{mode}"><color>{color}</color></transparent>
        <transparency><float>{amount}</float></transparency>"""

    (material,) = load(collada(look=look)).materials

    assert (material.name, material.color) == ("paint", (1, 0.5, 0, alpha))
    assert material.alpha_mode == ("opaque" if alpha == 1 else "blend")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (collada(QUAD.replace("2 3<", "2 9<")), "uses POSITION 0 to 9, but there are 4"),
        (collada(QUAD.replace(">4<", ">5<")), "5 corners, but it lists 4"),
        (collada(nodes='<node><instance_geometry url="#x"/></node>'), "no <geometry> '#x'"),
        (collada(nodes='<node id="a"><instance_node url="#a"/></node>'), "levels of nodes"),
        (collada(nodes=""), "no faces"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(mm.FormatError, match=message):
        load(text)
