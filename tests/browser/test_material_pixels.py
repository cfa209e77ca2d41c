"""Metallic-roughness materials and environments on a real context."""

import base64
import json
import runpy
import textwrap
from pathlib import Path
from urllib.parse import unquote

import brdf
import numpy as np
import pytest
from PIL import Image
from test_effects_pixels import LOSE_AND_RESTORE, NEW_CANVAS
from test_glb_elsewhere import LOADER

import manymesh as mm
from manymesh.formats.load import load_environment
from manymesh.model.environment import averaged
from manymesh.render.shading.studio import studio
from manymesh.site import fetch

HERE = Path(__file__).parent
TO_SUN = np.array([0.45, 0.8, 0.55]) / np.linalg.norm([0.45, 0.8, 0.55])
IMPORTS = '{"imports": {"three": "./vendor/three/three.module.js"}}'


def sunset():
    """A blue sky over brown ground, with an orange glow that is forty times as bright."""
    rays, _ = brdf.directions(128, 256)
    light = np.where(rays[..., 1:2] > 0, (0.25, 0.4, 0.8), (0.15, 0.1, 0.05))
    return light + np.exp(60 * (rays @ (-0.8, 0.36, 0.48) - 1))[..., None] * (20, 10, 3)


def sky_and_ground():
    return np.repeat([0.35, 0.35 * brdf.linear(0xA0 / 255)], 64 * 256 * 3).reshape(128, 256, 3)


@pytest.fixture(scope="module")
def page(module_pages):
    files = {path: fetch.npm_package(LOADER) / path for path in LOADER.sha256_by_path}
    rgba = np.pad(studio()[::-1], ((0, 0), (0, 0), (0, 1)), constant_values=1)
    page = module_pages.bare(files={**files, "studio.f16": rgba.astype("<f2").tobytes()})
    page.page.add_script_tag(content=IMPORTS, type="importmap")
    page.page.evaluate(NEW_CANVAS)
    for name in "effects_stage.py", "material_stage.py":
        page.python((HERE / name).read_text())
    return page


@pytest.fixture
def shoot(page):
    def shoot(code, **options):
        """Runs code whose last line is a scene, and draws it."""
        *steps, scene = textwrap.dedent(code).strip().splitlines()
        data = page.python("\n".join([*steps, f"shoot({scene}, **{options})"]))
        return np.frombuffer(base64.b64decode(data), np.uint8).reshape(180, 320, 3).astype(int)

    yield shoot
    assert page.take_errors() == []


def send(page, name, panorama):
    data = base64.b64encode(np.float32(panorama).tobytes()).decode()
    source = f"np.frombuffer(base64.b64decode(data), np.float32).reshape{panorama.shape}"
    page.python(f"globals()[{name!r}] = Environment({source})", data=data)


def errors_from_the_brdf(shoot, name, panorama, sun):
    """Of 255, by material and then by pixel and channel, out to 0.97 of a ball's radius."""
    rows, columns = np.mgrid[11:170:8, 81:240:8].reshape(2, -1)
    xy = np.column_stack([columns + 0.5 - 160, 90 - rows - 0.5]) / 80
    on_ball = np.hypot(*xy.T) < 0.97
    normals = np.column_stack([xy[on_ball], np.sqrt(1 - (xy[on_ball] ** 2).sum(axis=1))])
    eyes, errors = np.tile((0, 0, 1), (len(normals), 1)), {}
    for roughness in 0.2, 0.3, 0.45, 0.6:
        for metallic, color in (1, (1, 0.84, 0.4)), (0, (0.1, 0.3, 0.7)):
            fields = f"color={color}, metallic={metallic}, roughness={roughness}"
            picture = shoot(f"""
                scene = lit({name}, {sun})
                scene.add_points([(0, 0, 0)], radius=1, material=mm.Material({fields}))
                scene
            """)
            material = brdf.linear(color), metallic, roughness
            light = brdf.under(averaged(panorama, 128, 256), normals, eyes, *material)
            light += brdf.reflected(normals, eyes, [TO_SUN], [[sun * np.pi] * 3], *material)
            wanted = brdf.srgb_bytes(brdf.neutral(light))
            errors[fields] = abs(picture[rows, columns][on_ball] - wanted)
    return errors


def assert_near_the_brdf(errors):
    for fields, each in errors.items():
        assert each.mean() <= 3 and np.percentile(each, 95) <= 7 and each.max() <= 15, fields


@pytest.mark.parametrize(
    ("name", "panorama", "sun"),
    [("None", sky_and_ground, 0.75), ("STUDIO", studio, 0.75), ("SUNSET", sunset, 0)],
)
def test_spheres_match_the_brdf_integrated_directly(page, shoot, name, panorama, sun):
    send(page, "SUNSET", sunset())

    assert_near_the_brdf(errors_from_the_brdf(shoot, name, panorama(), sun))


def test_spheres_match_the_brdf_under_a_photograph(corpus, page, shoot):
    panorama = load_environment(corpus / "environments/brown_photostudio_02.hdr")
    send(page, "ROOM", panorama)

    assert_near_the_brdf(errors_from_the_brdf(shoot, "ROOM", panorama, 0))


TINY = "mm.Mesh(BALL.positions * 1e-6, BALL.indices, BALL.normals, BALL.uvs)"
MIRRORED = "mm.Mesh(BALL.positions * FLIP, BALL.indices[:, ::-1], BALL.normals * FLIP, BALL.uvs)"
WAYS = {
    "queued": "scene.draw(BALL, material=look)",
    "one draw each": "scene.add(BALL, material=look.replace(object_uniforms={'n': lambda n: 1.0}))",
    "many meshes": "scene.add([CARD, BALL], mesh=[1], material=look)",
    "placements": "scene.add(mm.Part(BALL, look, placements=[np.eye(4), np.diag([.5] * 3 + [1])]))",
    "skin": "scene.add(skinned(BALL), material=look, clip='turn')",
    "keyframes": "scene.add(BALL, material=look, scale=3).animate(scale=[[[1.0]], [[2]]], fps=1)",
    "child": "scene.add(BALL, material=look, parent=scene.add(CARD))",
    "level of detail": "scene.add(CARD, scale=1, material=look, lod=[(BALL, 1e4)])",
    "sorted": "scene.add(BALL, material=look.replace(alpha_mode='blend'))",
    "two-sided glass": "scene.add(BALL, material=look.replace(alpha_mode='blend', double_sided=1))",
    "cutout": "scene.add(BALL, material=look.replace(alpha_mode='cutout', double_sided=True))",
    "hooks": "scene.add(BALL, material=look.replace(vertex_hook='uv += 0.0;', color_hook=';'))",
    "mirrored": f"scene.add({MIRRORED}, material=look, scale=[FLIP])",
    "in microns": f"scene.add({TINY}, material=look, scale=1e6)",
    "by data": "scene.add(BALL, material=look, data={'n': [1]}).filter({'n': (0, 2)})",
    "cut elsewhere": "scene.add(BALL, material=look); scene.cut((0, 0, -0.5), (0, 0, -1))",
    "bloom": "scene.add(BALL, material=look); scene.bloom = 1e-3",
}


def inside(picture):
    """The middle of the ball, where no way of drawing it has an edge."""
    rows, columns = np.ogrid[-90:90, -160:160]
    return picture[np.hypot(rows, columns) < 76]


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_drawing_shades_alike(shoot, way):
    start = "scene, look = lit(STUDIO, 0.75, orthographic=False), MAPPED"
    wanted = shoot(f"{start}\nscene.add(BALL, material=look)\nscene")

    picture = shoot(f"{start}\n{WAYS[way]}\nscene")

    assert inside(wanted).std(axis=0).min() > 5
    assert abs(inside(picture) - inside(wanted)).mean() < 0.5


def test_meshes_and_surfaces_shade_as_spheres_do(shoot):
    start = "scene = lit(STUDIO, 0.75, orthographic=False)"
    sphere = shoot(f"{start}\nscene.add_points([(0, 0, 0)], radius=1, material=GOLD)\nscene")

    for instancing in True, False:
        mesh = shoot(f"{start}\nscene.add(BALL, material=GOLD)\nscene", instancing=instancing)
        assert abs(inside(mesh) - inside(sphere)).mean() < 0.5
    adding = "scene.add_surface(BALL.positions, BALL.indices, material=GOLD)"
    sheet = shoot(f"{start}\n{adding}\nscene")
    assert abs(inside(sheet) - inside(sphere)).mean() < 1


def test_small_spheres_are_as_bright_as_large_ones(shoot):
    code = """
        scene = lit(np.full((1, 1, 3), 0.5))
        scene.add_points([(0, 0, 0)], radius={}, material=GOLD.replace(color="white"))
        scene
    """

    large, small = (shoot(code.format(radius))[89, 159] for radius in (1, 0.04))

    assert abs(large - small).max() <= 4


def test_an_environment_stands_upright_with_z_up(shoot):
    code = "scene = lit(STUDIO, 0.75, {!r})\nscene.add_points([(0, 0, 0)], radius=1, material=GOLD)"

    y_up, z_up = (shoot(code.format(up) + "\nscene") for up in "yz")

    assert abs(y_up - z_up).max() <= 1


def test_an_environment_replaces_the_sky_on_matte_surfaces_and_leaves_unlit_ones(shoot):
    picture = shoot("""
        scene = lit(np.full((1, 1, 3), (0.5, 0.25, 1)))
        scene.light.sky_intensity = 9
        scene.add(CARD, position=(1, 0, 0), material=GOLD.replace(color="#c86432"), unlit=True)
        holding(scene, CARD)
    """)

    assert picture[90, 160] == pytest.approx(brdf.srgb_bytes([0.5, 0.25, 1]), abs=1)
    assert picture[90, 240].tolist() == [200, 100, 50]


@pytest.mark.parametrize(
    ("mapped", "plain"),
    [
        (
            "metallic=1, roughness=1, metallic_roughness_map=texel(0, 102, 204)",
            "metallic=0.8, roughness=0.4",
        ),
        (
            "roughness=0.4, emissive='#fff', emissive_map=texel(9, 99, 0)",
            "roughness=0.4, emissive='#096300'",
        ),
        ("roughness=0.4, normal_map=texel(200, 9, 128), normal_scale=0", "roughness=0.4"),
        ("roughness=0.4, occlusion_map=texel(0, 0, 0), occlusion_strength=0", "roughness=0.4"),
        ("roughness=0.4, normal_map=mm.Texture(), occlusion_map=mm.Texture()", "roughness=0.4"),
    ],
)
def test_a_map_of_one_colour_acts_as_its_factor(shoot, mapped, plain):
    first, second = (
        shoot(f"holding(lit(STUDIO), color='tan', {each})") for each in (mapped, plain)
    )

    assert abs(inside(first) - inside(second)).mean() < 0.5


def test_an_occlusion_map_dims_the_surroundings_and_not_the_sun(shoot):
    code = "holding(lit(np.full((1, 1, 3), {}), 0.75), roughness=0.5, {})"

    dimmed = shoot(code.format(0.5, "occlusion_map=texel(51, 255, 255), occlusion_strength=0.75"))

    assert abs(dimmed - shoot(code.format(0.2, ""))).max() <= 1


@pytest.mark.parametrize("uv_set", range(4))
def test_a_map_reads_its_own_uvs_through_its_own_transform(shoot, uv_set):
    picture = shoot(f"""
        uvs = np.zeros((4, 4, 2))
        uvs[:, {uv_set}] = CARD.uvs
        card = mm.Mesh(CARD.positions, CARD.indices, uvs=uvs.reshape(4, 8))
        turned = [(0, 1, 0), (1, 0, 0)]
        glow = mm.TextureMap(halves((255, 0, 0), (0, 0, 255)), {uv_set}, turned, "nearest")
        holding(lit(), card, color="#000", emissive="#fff", emissive_map=glow)
    """)

    assert picture[[110, 70], 140].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_a_restored_context_has_its_environment_and_maps_again(page, shoot):
    before = shoot("scene = lit(STUDIO)\nscene.add(BALL, material=MAPPED)\nscene")

    page.page.evaluate(LOSE_AND_RESTORE)

    assert (shoot("scene") == before).all()


def beside_three_js(page, shoot, path, eye, target=(0, 0, 0)):
    """The mean difference where either shows the model. Both pictures are kept, to be looked at."""
    page.python(
        f"open('/tmp/a{path.suffix}', 'wb').write(base64.b64decode(data))",
        data=(data := base64.b64encode(path.read_bytes()).decode()),
    )
    ours = shoot(f"""
        scene = lit(STUDIO, 0.75, orthographic=False)
        scene.camera.look_at({target}, eye={eye})
        scene.add(mm.load("/tmp/a{path.suffix}"), lod=False)
        await decoded(scene)
    """)
    view = {"eye": eye, "target": target, "fov": page.python("float(scene.camera.fov_degrees)")}
    options = {"url": f"data:;base64,{data}", "panorama": "studio.f16", "sun": 0.75, **view}
    rgba = base64.b64decode(page.page.evaluate((HERE / "three_model.js").read_text(), options))
    theirs = np.frombuffer(rgba, np.uint8).reshape(180, 320, 4)[::-1, :, :3]
    (folder := HERE.parent / "output").mkdir(exist_ok=True)
    Image.fromarray(np.uint8(np.hstack([ours, theirs]))).save(folder / f"three-{path.stem}.png")
    is_covered = ours.any(axis=2) | theirs.any(axis=2)
    assert is_covered.sum() > 5000
    return abs(ours - theirs)[is_covered].mean()


# three.js brightens an occlusion map by bounced light, where glTF only multiplies.
@pytest.mark.parametrize("name", ["normal_map", "metallic_roughness_map", "emissive_map"])
def test_a_textured_model_looks_as_in_three_js(page, shoot, tmp_path, name):
    stage = runpy.run_path(HERE / "material_stage.py", {"CARD": None})
    ball, source = stage["BALL"], stage["MAPPED"].maps[name]
    if name != "normal_map":  # three.js finds tangents from the first UVs alone.
        source = mm.TextureMap(source.texture, 1, [(0, 2, 0.3), (-1, 0, 0)])
    look = mm.Material(
        texture=mm.Texture(pixels=np.uint8([[(250, 200, 90), (200, 210, 230)]])),
        metallic=1,
        roughness=0.5,
        emissive="#630" if name == "emissive_map" else "#000",
        **{name: source},
    )
    uvs = np.hstack([ball.uvs, ball.uvs[:, ::-1] * (2, 3)])
    scene, mesh = mm.Scene(), mm.Mesh(ball.positions, ball.indices, ball.normals, uvs)
    scene.add(mesh, position=(-1.05, 0, 0), material=look)
    scene.add(mesh, position=(1.05, 0, 0), material=look.replace(metallic=0))
    scene.save(path := tmp_path / f"{name}.glb")

    assert beside_three_js(page, shoot, path, (0, 0.5, 3.6)) < 5


@pytest.mark.parametrize(
    ("name", "eye", "target"),
    [
        ("Box With Spaces/Box With Spaces.gltf", (2.6, 2.2, 3.4), (0, 0, 0)),
        ("CesiumMilkTruck.glb", (4, 3, 4), (0, 1.1, 0)),
    ],
)
def test_real_models_look_as_in_three_js(corpus, page, shoot, tmp_path, name, eye, target):
    path = corpus / "models/khronos" / name
    if path.suffix == ".gltf":  # As one file.
        gltf = json.loads(path.read_bytes())
        for each in gltf["buffers"] + gltf["images"]:
            data = base64.b64encode(path.with_name(unquote(each["uri"])).read_bytes()).decode()
            each["uri"] = f"data:application/octet-stream;base64,{data}"
        (path := tmp_path / path.name).write_text(json.dumps(gltf))

    assert beside_three_js(page, shoot, path, eye, target) < 5
