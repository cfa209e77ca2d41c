"""A planet and its belt. The rocks tumble in the vertex shader, so a frame uploads nothing."""

import random

import numpy as np

import manymesh as mm
from manymesh.gallery.shapes import sphere
from manymesh.gallery.swivel import Swivel
from manymesh.resources import data_dir

p = mm.params(count=mm.Range(10_000, 0, 5_000_000), seed=0, drift=True)
rng = random.Random(p.seed)  # Importing numpy.random would slow the start-up.
ASSETS = data_dir("assets") / "asteroids"
PLANET_RADIUS, SKY_RADIUS = 20.0, 3000.0
SUN = np.array([-0.7, 0.33, 0.63])

# The planet's shadow is a cylinder and the belt's a ring, so neither needs a shadow map.
TUMBLE = """
float id = float(gl_InstanceID);
vec4 dice = fract(id * vec4(0.8566749, 0.7338919, 0.6287067, 0.5385973));
vec3 axis = normalize(dice.xyz - 0.499);
float angle = id + time * (0.15 + dice.w), c = cos(angle), s = sin(angle);
position = mix(axis * dot(axis, position), position, c) + cross(axis, position) * s;
normal = mix(axis * dot(axis, normal), normal, c) + cross(axis, normal) * s;
vec3 nearest_on_shadow_axis = sun * min(dot(instance_position, sun), 0.0);
float off_axis = distance(instance_position, nearest_on_shadow_axis) / planet_radius;
color.rgb *= mix(0.1, 1.0, smoothstep(0.92, 1.06, off_axis));
"""
ATMOSPHERE = """
float reach = -normal.y / sun.y;
float ring = length(normal + sun * reach) * planet_radius;
float belt = smoothstep(29.0, 35.0, ring) * smoothstep(70.0, 56.0, ring) * step(0.0, reach);
color.rgb *= 1.0 - 0.55 * belt * smoothstep(1.0, 3.0, abs(ring - 47.0));
color.rgb = mix(color.rgb, vec3(0.45, 0.75, 1.3), pow(1.0 - max(dot(normal, to_eye), 0.0), 3.0));
color.rgb *= mix(0.3, 1.0, smoothstep(-0.25, 0.45, dot(normal, sun)));
"""


def uniform(count: int) -> np.ndarray:
    return (np.frombuffer(rng.randbytes(4 * count), np.uint32) + 0.5) / 2**32


def normal(count: int) -> np.ndarray:
    return np.asarray(np.sqrt(-2 * np.log(uniform(count))) * np.cos(2 * np.pi * uniform(count)))


scene = mm.Scene(background="#03040b")
scene.light.sun_direction = SUN
scene.light.sun_color, scene.light.sun_intensity = "#fff1dc", 1.25
scene.light.sky_color, scene.light.ground_color = "#6f86d8", "#7a4f8c"
scene.light.sky_intensity = 0.09
scene.camera.fov_degrees, scene.camera.near, scene.camera.far = 42, 1.0, 3 * SKY_RADIUS
scene.camera.look_at((4, -5, 0), eye=(22, 21, 96))
uniforms = {"sun": SUN, "planet_radius": PLANET_RADIUS}

# Two rings with a gap between them, and a thin scatter far outside.
ring = np.searchsorted([0.38, 0.92], uniform(p.count))
radius = (np.take([39, 57, 74], ring) + np.take([3.0, 4.2, 9.0], ring) * normal(p.count)).clip(26)
angle = 2 * np.pi * uniform(p.count)
height = np.take([0.35, 0.6, 2.4], ring) * normal(p.count)
# Many small rocks and a few large ones. A denser belt has smaller rocks.
size = 0.2 / np.cbrt(uniform(p.count).clip(0.003) * max(p.count, 1000) / 10_000)
scene.add(
    mm.load(ASSETS / "rock.obj").with_material(
        vertex_hook=TUMBLE, uniforms=uniforms, bounds_margin=0.6
    ),
    name="rocks",
    position=np.column_stack([radius * np.cos(angle), height, radius * np.sin(angle)]),
    scale=size[:, None],
    color=mm.colormap(
        radius + 4 * normal(p.count),
        ["#b86a3c", "#f0c088", "#fff0dc", "#a8c4e0", "#8c8498"],
        vmin=30,
        vmax=76,
    ),
)

clouds = mm.Material(
    texture=mm.load_texture(ASSETS / "planet.jpg"),
    wrap_v="clamp",
    color_hook=ATMOSPHERE,
    uniforms=uniforms,
)
scene.add(sphere(72, 36), name="planet", position=(0, 0, 0), scale=PLANET_RADIUS, material=clouds)

STARS = 2500
direction = normal(STARS * 3).reshape(STARS, 3)
direction /= np.linalg.norm(direction, axis=1, keepdims=True)
brightness = uniform(STARS)[:, None] ** 3
tint = mm.colormap(uniform(STARS), ["#ffc890", "#ffffff", "#9cc0ff"])[:, :3]
scene.add(
    sphere(4, 2),
    name="stars",
    position=direction * SKY_RADIUS * 0.9,
    scale=2.6 + 2.8 * brightness,
    color=tint * (0.55 + 0.45 * brightness),
    unlit=True,
)

nebula = mm.Material(
    texture=mm.load_texture(ASSETS / "nebula.jpg"),
    wrap_v="clamp",
    light_mode="unlit",
    double_sided=True,
    stage=1,  # Last, so that only the pixels still empty are shaded.
)
scene.add(sphere(24, 12), name="nebula", position=(0, 0, 0), scale=SKY_RADIUS, material=nebula)
swivel = Swivel(scene.camera)


@scene.on_frame
def drift(t: float, dt: float) -> None:
    if p.drift:
        swivel.turn_to(-0.015 * t)
