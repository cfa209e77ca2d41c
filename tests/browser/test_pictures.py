"""Pictures for a paper: `scene.screenshot`, `--scale`, and clear backgrounds."""

import numpy as np
import pytest
import trimesh
from PIL import Image

import manymesh as mm
from manymesh.cli.main import main

SCRIPT = """
import trimesh, manymesh as mm

scene = mm.Scene(sky=True, bloom=True)
scene.add(trimesh.creation.box(), position=[[0, 0, 0]], color="red", unlit=True)
scene.camera.look_at((0, 0, 0), eye=(0, 0, 4))
"""


def test_a_clear_background_is_clear_and_scale_keeps_the_layout(tmp_path):
    scene = mm.Scene(background="#ffffff00")
    places, colors = [[-1, 0, 0], [1, 0, 0]], ["#ff0000", "#0000ff80"]
    scene.add(trimesh.creation.box((1, 1, 1e-3)), position=places, color=colors, unlit=True)
    scene.add_lines([(-2, 1, 0), (2, 1.3, 0)], width_px=2, color="#004080")
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 4))
    scene.on_frame(lambda t, dt: scene.overlay.rect(0, 0, 10, 10, color="lime"))

    scene.screenshot(tmp_path / "a.png", size=(160, 90), dpi=288)

    assert Image.open(tmp_path / "a.png").info["dpi"] == pytest.approx((288, 288), abs=0.02)
    image = np.array(Image.open(tmp_path / "a.png"))
    assert image.shape == (270, 480, 4)
    assert image[135, 160].tolist() == [255, 0, 0, 255]
    assert image[135, 320, :3].tolist() == [0, 0, 255] and 100 < image[135, 320, 3] < 220
    assert image[260, 240, 3] == 0
    assert (image[:40, :40] == [0, 255, 0, 255]).all(axis=2).sum() == 30 * 30
    line = image[20:80, 150:330].astype(int)
    assert line[..., 3].sum(axis=0).mean() / 255 == pytest.approx(2 * 3, abs=0.05)
    assert abs(line[line[..., 3] > 0, :3] - (0, 64, 128)).max() <= 4  # No pale fringe.


def test_the_command_takes_away_the_sky_too(tmp_path):
    (tmp_path / "scene.py").write_text(SCRIPT)
    options = "--size", "80x60", "--scale", "1.5", "--transparent", "-o", str(tmp_path / "a.png")

    assert main(["screenshot", str(tmp_path / "scene.py"), *options, "--dpi", "300"]) == 0

    assert Image.open(tmp_path / "a.png").info["dpi"] == pytest.approx((300, 300), abs=0.02)
    image = np.array(Image.open(tmp_path / "a.png"))
    assert image.shape == (90, 120, 4)
    assert image[45, 60, 3] == 255 and image[45, 60, 0] > 200
    assert not image[:10, :, 3].any()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.jpg", {}, r"writes a \.png file"),
        ("a.png", {"size": 500}, "a width and a height"),
        ("a.png", {"size": (0, 5)}, "a width and a height"),
        ("a.png", {"scale": float("nan")}, "a positive number"),
        ("a.png", {"scale": 10}, "gives 9600 x 5400"),
        ("a.png", {"dpi": 0}, "pixels per inch"),
    ],
)
def test_a_bad_request_says_why_and_writes_nothing(name, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        mm.Scene().screenshot(tmp_path / name, **options)
    assert not [*tmp_path.iterdir()]
