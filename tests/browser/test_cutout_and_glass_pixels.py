"""Cutouts at any distance, two-sided glass, thin layers, and what glTF adds to a colour."""

import io

import numpy as np
import pytest
from PIL import Image
from test_mesh_pixels import HEIGHT, WIDTH, both_paths, centre, page, picture  # noqa: F401

# What the scene functions below find in the page.
mm = CUBE = PANE = None
# ruff: noqa: F811


def encoded(rows):
    file = io.BytesIO()
    Image.fromarray(np.array(rows, np.uint8)).save(file, "PNG")
    return file.getvalue()


def middle(image):
    return image[HEIGHT // 2 - 8 : HEIGHT // 2 + 8, WIDTH // 2 - 8 : WIDTH // 2 + 8].reshape(-1, 3)


@pytest.mark.parametrize(
    ("size_px", "layers", "filter"),
    [(256, 1, "linear"), (256, 2, "linear"), (1024, 1, "linear"), (256, 1, "nearest")],
)
def test_a_far_fence_keeps_its_share_of_the_pixels_and_its_colour(picture, size_px, layers, filter):
    def build(scene, size_px, layers, filter):
        bars = np.full((size_px, size_px, 4), (0, 255, 0, 0), np.uint8)
        bars[:, ::4] = 255, 0, 0, 255
        images = [mm.Texture(pixels=each) for each in (bars * 0, bars)]
        look = mm.Material(texture=images if layers > 1 else images[1], alpha_mode="cutout")
        scene.add(PANE, layer=layers - 1, material=look.replace(filter=filter), unlit=True)

    seen = middle(picture(build, size_px, layers, filter))
    assert seen[:, 0].mean() / 255 == pytest.approx(0.25, abs=0.04)
    assert seen[:, 0].max() > 250 and not seen[:, 1:].any()


@pytest.mark.parametrize(("cutoff", "expected"), [(0.1, (0, 128, 255)), (0.5, (0, 0, 0))])
@pytest.mark.parametrize("size_px", [2, 80, 1024])
def test_faint_texels_are_all_or_nothing_at_any_distance(picture, size_px, cutoff, expected):
    def build(scene, size_px, cutoff):
        faint = mm.Texture(pixels=np.full((size_px, size_px, 4), (0, 128, 255, 77), np.uint8))
        look = mm.Material(texture=faint, alpha_mode="cutout", alpha_cutoff=cutoff)
        scene.add(PANE, material=look, unlit=True)

    assert abs(middle(picture(build, size_px, cutoff)) - expected).max() <= 2


@pytest.mark.parametrize(
    "mask", [[[0, 255]], [[(255, 255, 255, 0), (0, 0, 0, 255)]]], ids=["brightness", "alpha"]
)
def test_an_alpha_map_cuts_out_and_a_pick_passes_through(page, picture, mask):
    def build(scene, image, mask):
        texture, alpha_map = mm.Texture(image), mm.Texture(mask)
        look = mm.Material(texture=texture, alpha_map=alpha_map, alpha_mode="cutout")
        scene.add(PANE, name="leaf", material=look, unlit=True)
        scene.add(PANE, name="wall", position=(0, 0, -1), scale=3, color="blue", unlit=True)

    image = picture(build, encoded([[(255, 0, 0)]]), encoded(mask))
    columns = WIDTH // 2 - 12, WIDTH // 2 + 12
    assert image[HEIGHT // 2, columns].tolist() == [[0, 0, 255], [255, 0, 0]]
    picks = f"[mm.page.renderer.pick(x, {HEIGHT // 2}).name for x in {columns}]"
    assert page.python(f"import manymesh as mm; {picks}") == ["wall", "leaf"]


@both_paths
@pytest.mark.parametrize("mirror", [1, -1])
def test_two_sided_glass_draws_its_far_side_first(picture, instancing, mirror):
    def build(scene, mirror):
        colors = np.where(CUBE.normals[:, 2:] > 0, (1, 0, 0, 1.0), (0, 0, 1, 1.0))
        tinted = mm.Mesh(CUBE.positions, CUBE.indices[::-1], colors=colors)
        look = mm.Material(double_sided=True, light_mode="unlit")
        scene.add(tinted, scale=(2 * mirror, 2, 2), color=(1, 1, 1, 0.5), material=look)

    assert abs(middle(picture(build, mirror, instancing=instancing)) - (128, 0, 64)).max() <= 2


def test_the_far_side_of_glass_is_lit_as_it_faces_us(picture):
    def build(scene, alpha):
        open_box = mm.Mesh(CUBE.positions, CUBE.indices[:-2], CUBE.normals)
        scene.light.sun_direction = 0, 0, 1
        scene.add(
            open_box, scale=2, color=(1, 1, 1, alpha), material=mm.Material(double_sided=True)
        )

    assert abs(centre(picture(build, 0.99)) - centre(picture(build, 1))).max() <= 4


def test_paint_a_millimetre_above_a_large_floor_is_clean(picture):
    def build(scene):
        flat = -(0.5**0.5), 0, 0, 0.5**0.5
        position, scale = [(0, 0.001, 0), (0, 0, 0)], [[100], [100]]
        scene.add(
            PANE, position=position, rotation=flat, scale=scale, color=["blue", "red"], unlit=True
        )
        scene.camera.eye = 1, 1, 2
        scene.camera.placed = False

    image = picture(build)
    assert (image[..., 2] == 255).mean() > 0.1 and (image[..., 0] > 128).sum() == 0


@both_paths
@pytest.mark.parametrize("alpha_mode", ["opaque", "blend"])
def test_each_placement_has_its_colour_times_its_instances(picture, instancing, alpha_mode):
    def build(scene, alpha_mode):
        placements = np.stack([np.diag([0.5, 1, 1, 1]), np.diag([-0.5, 1, 1, 1])])
        placements[:, 0, 3] = -1, 1
        look = mm.Material(alpha_mode=alpha_mode, light_mode="unlit")
        scene.add(
            mm.Part(PANE, look, placements=placements, colors=["#800000", "cyan"]), color="#f0f"
        )

    row = picture(build, alpha_mode, instancing=instancing)[HEIGHT // 2]
    assert abs(row[[WIDTH // 2 - 25, WIDTH // 2 + 25]] - [(128, 0, 0), (0, 0, 255)]).max() <= 1


@pytest.mark.parametrize(("textured", "expected"), [(True, [0, 0, 0]), (False, [0, 255, 0])])
def test_a_glow_may_leave_out_the_texture(picture, textured, expected):
    def build(scene, textured):
        black = mm.Texture(pixels=np.zeros((1, 1, 3), np.uint8))
        scene.add(
            PANE, material=mm.Material(texture=black, emissive="lime", emissive_textured=textured)
        )

    assert centre(picture(build, textured)).tolist() == expected
