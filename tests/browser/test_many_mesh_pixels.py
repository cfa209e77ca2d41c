"""Listed draws, whose shaders fetch their own records, against one draw for each object."""

import numpy as np
import pytest
from test_mesh_pixels import assert_same, page, picture  # noqa: F401

from manymesh.testing.pictures import pixels

# What the scene functions below find in the page.
mm = CUBE = PANE = None
# ruff: noqa: F811


def many_meshes(scene, alpha, offset):
    random = np.random.default_rng(0)
    wheels = np.eye(4) + np.outer((0.8, -0.8), np.eye(4)[0])[:, :, None] * np.eye(4)[3]
    wheels[1, 0, 0] = -1
    hooked = mm.Material(vertex_hook="position.y *= tall;", color_hook="color.g *= tall / 2.0;")
    models = [
        CUBE,
        mm.Part(PANE, mm.Material(double_sided=True)),
        mm.Model([mm.Part(CUBE, placements=wheels, colors=["red", "white"])]),
        mm.Part(mm.Mesh(CUBE.positions * (1, 2, 1) + offset, CUBE.indices), hooked),
    ]
    shapes = scene.add(
        models,
        mesh=random.integers(0, 4, 3000),
        position=random.uniform(-6, 6, (3000, 3)) - (0, 0, 5),
        rotation=random.normal(size=(3000, 4)),
        scale=random.uniform(0.05, 0.2, (3000, 3)),
        color=random.uniform((0.2, 0.2, 0.2, alpha), 1, (3000, 4)),
        light=random.integers(0, 16, (3000, 2)),
        attributes={"tall": random.uniform(1, 2, 3000)},
    )

    def edit():
        shapes.update(shapes.ids[2100::9], mesh=0, scale=0.3, color="yellow")

    return edit


def glass_of_two_meshes(scene, alpha, offset):
    random = np.random.default_rng(0)
    glass = mm.Material(alpha_mode="blend", double_sided=True)
    for size, color in (1, (1, 0, 0, alpha)), (2, (0, 0, 1, alpha)):
        mesh = mm.Mesh(CUBE.positions * (size, 1, 1), CUBE.indices)
        position = random.uniform(-2, 2, (200, 3)) - (0, 0, offset)
        scene.add(mesh, position=position, scale=0.4, color=color, material=glass)


def groups(scene, alpha, offset):
    random = np.random.default_rng(0)
    placements = np.tile(np.eye(4), (40, 1, 1, 1))
    placements[:, 0, :3] = random.normal(size=(40, 3, 4)) * (0.2, 0.2, 0.2, 1)
    scene.add(mm.Model(mm.Part(CUBE, placements=each) for each in placements))


@pytest.mark.parametrize(
    ("build", "alpha", "offset"),
    [
        (many_meshes, 1, 0),
        (many_meshes, 1, 9),
        (many_meshes, 0.4, 9),
        (glass_of_two_meshes, 0.5, 1),
        (groups, 1, 0),
    ],
)
def test_it_looks_the_same_as_a_draw_for_each_object(page, picture, build, alpha, offset):
    def edited(instancing):
        picture(build, alpha, offset, instancing=instancing)
        page.step(0)  # The edit again, now as a few rows of a set that is on the GPU.
        return pixels(page.screenshot()).astype(int)

    assert_same(edited(True), edited(False))


def test_icons_that_overlap_their_plates_keep_their_images_and_their_order(page, picture):
    def build(scene):
        shades = 40 * np.arange(1, 7)
        icons = [mm.Texture(pixels=np.full((2, 2, 3), (n, 0, 0), np.uint8)) for n in shades]

        def draw():
            for number, icon in enumerate(icons):
                scene.overlay.image(icon, 20 * number, 0, 30, 30)
                scene.overlay.rect(20 * number + 10, 20, 30, 20, "lime")

        return draw

    image = picture(build)
    assert image[25, 5:120:20, 0].tolist() == [40, 80, 120, 160, 200, 240]
    assert image[25, 15:120:20].tolist() == [[0, 255, 0]] * 6
    assert page.stats()["draw_calls"] == 1
