"""A meadow of cutout cards. Only their positions differ: the shader varies them by instance id."""

import numpy as np

import manymesh as mm
from manymesh.gallery.shapes import grid_mesh
from manymesh.gallery.swivel import Swivel
from manymesh.resources import data_dir

p = mm.params(
    count=mm.Range(20_000, 0, 2_000_000), wind=mm.Range(1.0, 0.0, 3.0), seed=mm.Range(0, 0, np.inf)
)
rng = np.random.default_rng(p.seed)
ASSETS = data_dir("assets")

BLADE = """
vec4 dice = fract(float(gl_InstanceID) * vec4(0.8566749, 0.7338919, 0.6287067, 0.5385973));
float rise = position.y * position.y, turn = 6.2832 * dice.x;
vec2 across = vec2(cos(turn), sin(turn)), ground = instance_position.xz;
float eddy = 1.5 * sin(0.35 * ground.y + 0.4 * time);
float gust = sin(dot(ground, vec2(0.5, 0.3)) - 1.6 * time + eddy);
float flutter = sin(5.0 * time + 40.0 * dice.y);
vec2 lean = vec2(across.y, -across.x) * 0.35 * dice.z
    + vec2(0.86, 0.5) * wind * (0.12 + 0.17 * gust + 0.025 * flutter);
position.xz = across * position.x + lean * rise;
position.y *= 1.0 - 0.3 * min(dot(lean, lean), 1.0) * rise;
position *= 0.7 + 0.55 * dice.y;
float meadow_patch = sin(0.45 * ground.x + 2.0 * sin(0.3 * ground.y));
color.rgb *= (0.8 + 0.3 * dice.w + 0.2 * gust * rise)
    * vec3(1.0 + 0.22 * meadow_patch, 1.0, 1.0 - 0.15 * meadow_patch);
"""


def ground_height(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    hills = 9 * np.sin(x / 47 + 2.2) * np.cos(z / 61 + 0.4) + 4 * np.sin(x / 23 - z / 31) + 8
    distant = np.clip((np.hypot(x, z) - 25) / 130, 0, 1.6)
    return np.asarray(0.3 * np.sin(x / 2.9) * np.cos(z / 3.7) + hills * distant**2)


def scatter(radius: np.ndarray) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi, len(radius))
    x, z = radius * np.cos(angle), radius * np.sin(angle)
    return np.column_stack([x, ground_height(x, z) - 0.03, z])


scene = mm.Scene(sky=True, fog=(45, 620))
scene.light.time_of_day = 16.9
scene.light.sun_direction, scene.light.sun_intensity = (-0.35, 0.5, 0.8), 1.15
scene.camera.fov_degrees, scene.camera.near, scene.camera.far = 45, 0.1, 700
scene.camera.look_at((0, 0.95, 0), eye=(2.4, 1.45, 3.2))

# Three pictures in one texture array, so that blades and flowers are one draw.
cards = [mm.load_texture(ASSETS / f"grass/{name}.png") for name in ("blade", "daisy", "poppy")]
radius = 30 * rng.random(p.count) ** 0.95  # Dense near the camera.
scene.add(
    mm.load(ASSETS / "grass/blade.obj"),
    name="grass",
    position=scatter(radius),
    scale=0.46 + 0.016 * radius[:, None],
    layer=rng.choice(3, p.count, p=[0.93, 0.04, 0.03]),
    material=mm.Material(
        texture=tuple(cards),
        alpha_mode="cutout",
        alpha_cutoff=0.4,
        wrap_u="clamp",
        wrap_v="clamp",
        vertex_hook=BLADE,
        uniforms={"wind": p.wind},
        bounds_margin=1.7,
    ),
)

ticks = np.sinh(np.linspace(-5, 5, 81)) * 4.5  # Fine under the grass, coarse in the distance.
x, z = np.meshgrid(ticks, ticks)
soil = mm.colormap(np.hypot(x, z), ["#2a4a1c", "#4f8029", "#7aa63c"], vmin=0, vmax=32)
ground = grid_mesh(np.stack([x, ground_height(x, z), z], axis=-1), soil)
scene.add(ground, name="ground", position=(0, 0, 0), material=mm.Material(stage=1))

for species, count, colors in (
    ("pine", 260, ["#d0e0d0", "#ffffff"]),
    ("broadleaf", 110, ["#5c9c40", "#a0c448", "#f0b83c"]),
):
    scene.add(
        mm.load(ASSETS / f"world/{species}.obj").groups["near"],
        name=species,
        position=scatter(rng.uniform(55, 240, count)),
        scale=rng.uniform(0.6, 1.15, (count, 1)),
        color=mm.colormap(rng.random(count), colors),
    )

swivel = Swivel(scene.camera)


@scene.on_frame
def drift(t: float, dt: float) -> None:
    swivel.turn_to(0.025 * t)
