"""Runs in the page after effects_stage.py: balls and cards under a chosen light."""

import asyncio

import numpy as np

import manymesh as mm
from manymesh.model.clips import Clip, Clips, SkinnedMesh
from manymesh.model.environment import Environment

CARD = globals()["CARD"]
STUDIO = Environment()  # One for all scenes, so that it is blurred once.
FLIP = np.array([-1, 1, 1])


def _ball(rings=48):
    v, u = np.mgrid[0 : 1 : (rings + 1) * 1j, 0 : 1 : (2 * rings + 1) * 1j]
    radii, turns = np.sin(np.pi * v), 2 * np.pi * u
    points = np.dstack([radii * np.sin(turns), np.cos(np.pi * v), radii * np.cos(turns)])
    at = np.arange(u.size).reshape(u.shape)
    quads = np.dstack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]])
    points, uvs = points.reshape(-1, 3), np.dstack([u, v]).reshape(-1, 2)
    return mm.Mesh(points, quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3), points, uvs)


BALL = _ball()


def texel(*rgb):
    return mm.Texture(pixels=np.array([[rgb]], np.uint8))


def halves(left, right):
    return mm.Texture(pixels=np.array([[left] * 4 + [right] * 4], np.uint8))


def lit(environment=None, sun=0, up="y", orthographic=True, **effects):
    """Looks along -z of a world with Y up, with 80 pixels to a unit at z = 0."""
    scene = mm.Scene("#000", up=up, **{"msaa": 0, **effects})
    scene.light.environment, scene.light.sun_intensity = environment, sun
    scene.camera.fov_degrees = 2 * np.degrees(np.arctan(90 / 80 / 3))
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 3) if up == "y" else (0, -3, 0))
    scene.camera.orthographic = orthographic
    return scene


def holding(scene, model=BALL, **material):
    scene.add(model, material=mm.Material(**material), lod=False)
    return scene


async def decoded(scene):
    while globals()["renderer"].render(scene).images_pending:
        await asyncio.sleep(0.01)
    return scene


def skinned(mesh):
    """The mesh on one joint, which a clip holds half a turn about y."""
    rest, turned = np.eye(4)[:3], np.diag([-1.0, 1, -1, 1])[:3]
    poses = np.array([rest, turned, turned], np.float32)[:, None]
    clips = Clips(
        {"turn": 2.0}, [Clip(np.zeros(1), poses[:1]), Clip(np.array([0, 2.0]), poses[1:])]
    )
    count, back = len(mesh.positions), np.float32([-1, 1, -1])
    arrays = mesh.positions * back, mesh.indices, mesh.normals * back, mesh.uvs, None
    skin = SkinnedMesh(*arrays, np.zeros((count, 4), int), np.eye(4)[[0] * count], clips)
    return mm.Model([mm.Part(mm.Mesh(*arrays), skinned=skin)])


def _waves(seed):
    y, x = np.mgrid[0:1:32j, 0:1:32j] * 2 * np.pi
    rgb = np.dstack([np.sin(2 * x + seed), np.cos(y + seed) * np.cos(x), np.ones_like(x)])
    return mm.Texture(pixels=np.uint8(128 + rgb * (50, 50, 110)))


GOLD = mm.Material(color="gold", metallic=1, roughness=0.3)
MAPPED = GOLD.replace(
    roughness=0.8,
    emissive="#400",
    normal_map=mm.TextureMap(_waves(0), transform=[(3, 0, 0), (0, 3, 0)]),
    metallic_roughness_map=_waves(1),
    occlusion_map=_waves(2),
    emissive_map=_waves(3),
)
