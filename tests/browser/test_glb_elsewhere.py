"""A saved GLB passes Khronos's validator, and three.js draws from it what we draw."""

import numpy as np
import pytest
import trimesh
from test_auto_level_pixels import block_means

import manymesh as mm
from manymesh.resources import data_dir
from manymesh.site import fetch, pins
from manymesh.site.pins import NpmPackage
from manymesh.testing.pictures import pixels

VALIDATOR = NpmPackage(
    "gltf-validator",
    "2.0.0-dev.3.10",
    {"gltf_validator.dart.js": "b73a7b2d455ac217567725138b46d826a13d7d1bb0c88c15f7c571bfb349298c"},
)
LOADER = NpmPackage(
    "three",
    pins.THREE.version,
    {
        "examples/jsm/loaders/GLTFLoader.js": (
            "717f702725ebd3b22b5af22f89695b6389b4e0d9c8b5c30ac2a1031f1ed4a671"
        ),
        "examples/jsm/utils/BufferGeometryUtils.js": (
            "fd5a27dce7880979e264b79395d35f123a86835a9ef5b90dc5b4db697abc40c6"
        ),
        "examples/jsm/utils/SkeletonUtils.js": (
            "b1632a703206c3d830de9fcbe515696770d04b71a15ee6b50afa6d2c3298c86f"
        ),
    },
)
SIZE = 640, 360
PAGE = b"""<!doctype html><link rel="icon" href="data:,"><body style="margin: 0">
<script type="importmap">{"imports": {"three": "./vendor/three/three.module.js"}}</script>
<script type="module">
  import * as THREE from "three";
  import { GLTFLoader } from "./examples/jsm/loaders/GLTFLoader.js";

  async function check() {
    const bytes = await (await fetch("a.glb")).arrayBuffer();
    const validator = {};
    new Function("exports", await (await fetch("gltf_validator.dart.js")).text())(validator);
    window.issues = (await validator.validateBytes(new Uint8Array(bytes), {})).issues.messages;
    const { scene, cameras } = await new GLTFLoader().parseAsync(bytes, "");
    const renderer = new THREE.WebGLRenderer({ antialias: true, preserveDrawingBuffer: true });
    renderer.setSize(innerWidth, innerHeight);
    document.body.append(renderer.domElement);
    const sun = new THREE.DirectionalLight("white", 0.75 * Math.PI);
    sun.position.set(0, 0.6, 0.8);
    scene.add(sun, new THREE.AmbientLight("white", 0.25 * Math.PI));
    renderer.render(scene, cameras[0]);
  }
  window.manymesh = { ready: check() };
</script>"""


def everything():
    """Far from the origin, with Z up."""
    scene, rng = mm.Scene(background="black", up="z"), np.random.default_rng(0)
    origin, box = np.array([500_000.0, 4_000_000, 100]), trimesh.creation.box()
    scene.light.sun_direction, scene.light.sun_intensity = (0, -0.8, 0.6), 0.75
    scene.light.ground_color, scene.light.sky_intensity = "white", 0.25

    def row(z, count=12):
        return origin + np.column_stack([np.linspace(-9, 9, count), np.zeros(count), [z] * count])

    boxes = scene.add(
        box, position=row(5), rotation=rng.normal(size=(12, 4)), data={"n": range(12)}
    )
    boxes.color_by("n", "viridis")
    boxes.filter({"n": (0, 10)})
    cone, lean = trimesh.creation.cone(0.5, 1), np.tile(np.eye(4), (12, 1, 1))
    lean[:, :3, 3], lean[::2, 2, 2], lean[6:, 0, 2] = row(3.5), -1, 0.7
    scene.add(cone, matrix=lean, color="orange")
    corners = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)]) * 0.6
    card = mm.Mesh(corners, [(0, 1, 2), (0, 2, 3)], uvs=[(0, 1), (1, 1), (1, 0), (0, 0)])
    images = [
        mm.Texture(pixels=each) for each in rng.integers(256, size=(2, 2, 2, 3), dtype=np.uint8)
    ]
    material = mm.Material(texture=images, filter="nearest", light_mode="unlit")
    scene.add(card, position=row(1.5), layer=np.arange(12) % 2, material=material)
    scene.add_points(row(0, 16), radius=rng.uniform(0.3, 0.6, 16), color=["red", "#0f08"] * 8)
    scene.add_arrows(row(-2), (0.5, 0, 1.2), thickness=3, color="cyan")
    figure, upright = mm.load(data_dir("assets") / "crowd/figure.glb"), (1, 0, 0, 1)
    scene.add(figure, position=row(-4.2), rotation=upright, clip="cheer", phase=rng.random(12))
    scene.add_points(row(-4.6, 300), size_px=1, color=rng.random((300, 3)))
    scene.add_lines(row(-5.2, 30) + rng.normal(0, 0.2, (30, 3)), width_px=1, color="yellow")
    ribbon = np.vstack([row(-7, 3), row(-5.8, 3)])
    sheet = scene.add_surface(ribbon - 9, [(0, 1, 4, 3), (1, 2, 5, 4)], data={"n": [0, 11, 0] * 2})
    sheet.vertices = ribbon
    sheet.color_by("n", "viridis")
    scene.camera.look_at(origin, eye=origin + np.array([0, -14, 1]))
    return scene


def test_a_glb_is_valid_and_looks_the_same_in_three_js(pages, tmp_path):
    scene = everything()
    scene.save(tmp_path / "a.mmscene")
    with pytest.warns(UserWarning, match="cannot hold the size in pixels of points and lines$"):
        scene.save(tmp_path / "a.glb")
    files = {"glb.html": PAGE, "a.glb": tmp_path / "a.glb"}
    for package in VALIDATOR, LOADER:
        files |= {path: fetch.npm_package(package) / path for path in package.sha256_by_path}

    theirs = pages.open(files=files, path="glb.html", size=SIZE).page
    ours = pages.open(tmp_path / "a.mmscene", {"t": 0}, size=SIZE)

    assert [each for each in theirs.evaluate("issues") if each["severity"] < 2] == []
    # Only ours has the colouring's key, at the right.
    first, second = (block_means(pixels(each.screenshot()))[:, :-12] for each in (ours, theirs))
    differences = abs(first - second).max(axis=2)[first.any(axis=2) | second.any(axis=2)]
    assert len(differences) > 800
    assert differences.mean() < 3 and np.percentile(differences, 99) < 35
