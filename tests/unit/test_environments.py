"""`scene.light.environment`, and the .hdr files that it reads."""

import numpy as np
import pytest
from drawn import cube
from wire_kit import Wire, saved_and_loaded

import manymesh as mm
from manymesh.formats.radiance import read_radiance
from manymesh.gpu.texture import shared_exponent
from manymesh.model.environment import Environment
from manymesh.model.problems import FormatError
from manymesh.render.shading import panorama

RGBE = np.uint8([[(128, 64, x, 129 + y) for x in range(8)] for y in range(3)])
LIGHT = RGBE[..., :3] * 2.0 ** (RGBE[..., 3:] - 136.0)
HEADER = b"#?RADIANCE\n# made by hand\nFORMAT=32-bit_rle_rgbe\n\n"
SIZE = b"-Y 3 +X 8\n"


def encoded(line):
    red, green, _, exponent = (bytes([128 + 8, each]) for each in line[0])
    return b"\2\2\0\10" + red + green + b"\10" + line[:, 2].tobytes() + exponent


RUNS = b"".join(map(encoded, RGBE))
FILES = {
    "runs": HEADER + SIZE + RUNS,
    "plain": HEADER + SIZE + RGBE.tobytes(),
    "bottom up": HEADER + b"+Y 3 +X 8\n" + RGBE[::-1].tobytes(),
    "right to left": HEADER + b"-Y 3 -X 8\n" + RGBE[:, ::-1].tobytes(),
    "by columns": HEADER + b"+X 8 -Y 3\n" + RGBE.swapaxes(0, 1).tobytes(),
    "from Windows": (HEADER + SIZE).replace(b"\n", b"\r\n") + RUNS,
    "another signature": b"#?RGBE\nEXPOSURE=2\n\n" + SIZE + RUNS + b"\n",
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_of_a_file_gives_the_same_light(form, tmp_path):
    (tmp_path / "Room.HDR").write_bytes(FILES[form])
    light = mm.Scene().light

    light.environment = tmp_path / "Room.HDR"

    assert np.array_equal(light.environment, LIGHT)


def test_the_oldest_runs_repeat_the_pixel_before():
    pixels = read_radiance(HEADER + b"-Y 1 +X 9\n" + bytes([128, 64, 0, 129, 1, 1, 1, 8]), "a.hdr")

    assert pixels.tolist() == [[[1, 0.5, 0]] * 9]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "it is empty"),
        (b"\x89PNG", "must be saved as a Radiance .hdr"),
        (b"v/1\x01....", "OpenEXR"),
        (HEADER[:-2], "header is cut short"),
        (HEADER + RUNS, "its size"),
        (HEADER.replace(b"rgbe", b"xyze") + SIZE + RUNS, "XYZ"),
        (HEADER + b"-Y 30000 +X 30000\n", "30,000 x 30,000"),
        (HEADER + b"-Y 0 +X 8\n", "8 x 0"),
        (HEADER + SIZE + RUNS[:-3], "cut short in row 3 of 3"),
        (HEADER + SIZE + RUNS[:-1], "cut short in row 3 of 3"),
        (HEADER + SIZE + RUNS.replace(b"\x88", b"\x8f", 1), "damaged in row 1 of 3"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(data, message):
    with pytest.raises(FormatError, match=f"a.hdr.*{message}"):
        read_radiance(data, "a.hdr")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("Studio", "give 'studio' or a .hdr file"),
        (True, r"shaped \(height, width, 3\)"),
        (np.ones((4, 8)), r"got float64 \(4, 8\)"),
        (np.ones((4, 8, 3), np.uint8), "bytes of a picture"),
        (np.full((4, 8, 3), np.nan), "finite"),
        (np.full((4, 8, 3), -1), "from 0"),
    ],
)
def test_a_bad_environment_is_refused_and_the_old_one_stays(value, message):
    light = mm.Scene().light
    light.environment = "studio"

    with pytest.raises(ValueError, match=message):
        light.environment = value

    assert light.environment == "studio"


def test_a_large_panorama_is_made_smaller_and_keeps_its_light():
    pixels = np.zeros((3, 2500, 3), np.float32)
    pixels[1, 1234] = 5000

    kept = Environment(pixels).pixels

    assert kept.shape == (3, 1024, 3)
    assert kept.mean() == pytest.approx(pixels.mean(), rel=1e-4)


def test_an_even_light_stays_even_at_every_blur():
    tiles = panorama.tiles_of(Environment(np.full((5, 7, 3), (0.25, 1, 300))).pixels)

    assert np.allclose(tiles, (0.25, 1, 300), rtol=2e-3)


def test_the_gpu_gets_each_light_within_half_a_step_of_its_brightest_channel():
    rng = np.random.default_rng(0)
    light = rng.random((5000, 3)) * 10 ** rng.uniform(-4, 4.8, (5000, 1))
    edges = [(0, 0, 0), (1, 1, 1), (0.99999, 0, 0), (511.5, 511.49, 3), (1e30, 0, -1)]
    light = np.vstack([light, edges]).astype(np.float32)

    words = shared_exponent(light)[:, None].astype(np.int64)

    decoded = (words >> [0, 9, 18] & 511) * 2.0 ** ((words >> 27) - 24)
    wanted = light.clip(0, 65408)
    assert (abs(decoded - wanted) <= wanted.max(axis=1, keepdims=True) / 511 + 2**-25).all()


def test_an_environment_is_shown_and_saved_and_crosses_once():
    wire = Wire()
    glow = mm.TextureMap(mm.Texture(pixels=RGBE), 1, [(2, 0, 0), (0, 2, 1)], wrap_u="clamp")
    wire.scene.add(cube(metallic=1, emissive_map=glow, normal_map=glow.texture, normal_scale=2))
    for value in "studio", None, np.random.default_rng(0).random((32, 64, 3), np.float32):
        wire.scene.light.environment = value
        wire.send()

        wire.assert_equal()
        assert np.array_equal(wire.copy.light.environment, value)
        assert np.array_equal(saved_and_loaded(wire.scene).light.environment, value)

    wire.scene.light.sun_intensity = 0.5
    assert wire.send() < 1000
