"""Writes py_src/manymesh/render/shading/lobe_table.py, in about a minute.

What a rough surface reflects is a lopsided patch of its surroundings, which the horizon cuts off.
A shader can only look up round blurs. For each roughness and angle of view, this finds the three
blurs that, with some of the light that a matte surface takes, are most like glTF's specular term.
"""

import base64
import textwrap
from pathlib import Path

import numpy as np

from manymesh.render.shading.panorama import blur_kernel

ROWS, COLUMNS = 16, 24
HEAD = '''"""Made by assets/make_lobes.py. shaders/light/metallic_roughness.glsl reads it."""

# Half floats, by lobe, roughness and root of the view's cosine. Each texel has how far the lobe
# leans from the mirror direction to the normal, the root of its blur, and its weights for F0 and
# for white. The last lobe has, in place of white's, F0's weight for a matte surface's light.
SHAPE = {shape}
BASE64 = """
{text}
"""
'''
_STEPS = (np.arange(400) + 0.5) / 400
_ANGLES = _STEPS**3 * np.pi / 2
_RING_AREAS = 3 * np.pi**2 * np.sin(_ANGLES) * _STEPS**2 / len(_STEPS)
_NORMAL = np.array([0, 0, 1.0])


def directions_around(mirror, alpha, rings, spokes):
    """Those on one side of the plane of incidence, densest near `mirror`; and their areas."""
    edges = 2 * np.arctan(alpha / 2 * np.sinh(np.linspace(0, np.arcsinh(40 / alpha), rings + 1)))
    away = (edges[1:] + edges[:-1])[:, None, None] / 2
    around = (np.arange(spokes)[:, None] + 0.5) * np.pi / spokes
    aside = np.cos(around) * (mirror[2], 0, -mirror[0]) + np.sin(around) * (0, 1, 0)
    directions = np.cos(away) * mirror + np.sin(away) * aside
    return directions.reshape(-1, 3), -np.diff(np.cos(edges)).repeat(spokes) * 2 * np.pi / spokes


def reflected(mirror, alpha, lights, areas):
    """What each light sends to the eye: the part that F0 multiplies, and the rest."""
    view, squared = mirror * (-1, 1, 1), alpha**2
    half = (lights + view) / np.linalg.norm(lights + view, axis=1, keepdims=True)
    cosine = lights[:, 2].clip(0)
    facets = squared / np.pi / (half[:, 2] ** 2 * (squared - 1) + 1) ** 2
    hidden = cosine * np.sqrt(squared + (1 - squared) * view[2] ** 2)
    hidden += view[2] * np.sqrt(squared + (1 - squared) * cosine**2)
    fresnel = (1 - half @ view) ** 5
    return np.array([1 - fresnel, fresnel]) * facets * cosine * areas / (2 * hidden)


def fitted(roughness, cosine):
    alpha, mirror = roughness**2, np.array([np.sqrt(1 - cosine**2), 0, cosine])
    totals = reflected(mirror, alpha, *directions_around(mirror, alpha, 150, 300)).sum(axis=1)
    lights, areas = directions_around(mirror, alpha, 32, 12)
    wanted = reflected(mirror, alpha, lights, areas)
    wanted /= wanted.sum(axis=1, keepdims=True)
    # Lamps and windows have a size, so light that comes from a little aside is no error.
    sharpness = min(1.2 * alpha, 0.15) ** -2
    near = sum(np.exp(sharpness * (lights @ (lights * (1, y, 1)).T - 1)) for y in (1, -1)) * areas
    near /= near.sum(axis=1, keepdims=True)
    roots = np.sqrt(wanted @ near + 0.002 * areas)
    # The second part matters only where it is a good share of what a dielectric reflects.
    matters = np.array([[1], [0.7 * np.sqrt(totals[1] / (totals[1] + 0.04 * totals[0]))]])

    def lobes(x):
        weights = np.exp(x[2:]) * [[1, 1, 1, 1], [1, 1, 0, 0]]
        blurs = (1 + np.exp(-x[1])) ** -0.5
        leans = x[0] * alpha
        leans[-1] = blurs[-1] = 1  # The shader has this one already, for the diffuse term.
        return leans, blurs, weights / weights.sum(axis=1, keepdims=True)

    def errors(x):
        leans, blurs, weights = lobes(x)
        axes = mirror + leans[:, None] * (_NORMAL - mirror)
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        sums = blur_kernel(np.cos(_ANGLES), blurs[:, None]) @ _RING_AREAS
        given = weights / sums @ blur_kernel(axes @ lights.T, blurs[:, None]) * areas
        # Roots weigh errors much as sRGB does. The pull to the guess keeps neighbours alike.
        off = np.sqrt(given @ near + 0.002 * areas) - roots
        return np.append(off * matters, 0.008 * (x - guess))

    width = np.log(alpha / (1.1 - alpha))
    leans = np.array([-0.3, 1.0, 2.0, 0]) / (1 + alpha * np.array([0, 0.6, 3, 0]))
    weights = [0, 0, -0.5, np.log(8 * alpha**2)]
    guess = np.array([leans, np.add(width, [-0.4, 0, 1.0, 0]), weights, weights])
    leans, blurs, weights = lobes(least_squares(errors, guess))
    texels = np.column_stack([leans, np.sqrt(blurs), *weights * totals[:, None]])
    texels[2, 3] = texels[3, 2]
    return texels[:3]


def least_squares(errors, x):
    """By Levenberg and Marquardt's method."""
    damping, now, nudges = 1e-2, errors(x), 1e-5 * np.eye(x.size).reshape(-1, *x.shape)
    for _ in range(20):
        slopes = np.array([(errors(x + each) - now) / 1e-5 for each in nudges])
        while damping < 1e3:
            step = np.linalg.solve(slopes @ slopes.T + damping * np.eye(x.size), slopes @ now)
            tried = errors(x - step.reshape(x.shape))
            if tried @ tried < now @ now:
                break
            damping *= 5
        else:
            break
        gain, x, now = 1 - tried @ tried / (now @ now), x - step.reshape(x.shape), tried
        damping /= 4
        if gain < 1e-4:
            break
    return x


if __name__ == "__main__":
    cosines = (np.linspace(0, 1, COLUMNS) ** 2).clip(0.03)
    rows = [[fitted(each, at) for at in cosines] for each in np.linspace(0, 1, ROWS).clip(0.02)]
    table = np.ascontiguousarray(np.transpose(rows, (2, 0, 1, 3)), "<f2")
    text = textwrap.fill(base64.b64encode(table.tobytes()).decode(), 100)
    path = Path(__file__).parents[1] / "py_src/manymesh/render/shading/lobe_table.py"
    path.write_text(HEAD.format(shape=table.shape, text=text))
