"""An environment at every blur, in the one picture that shaders/light/environment.glsl reads.

NumPy blurs it exactly, so a small bright sun leaves no speckles, and no float target is needed.
"""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from manymesh.gpu.texture import shared_exponent
from manymesh.model.environment import Environment, averaged
from manymesh.model.transform import Array

# The sharp tile is at the left, and the blurred ones follow in columns.
SHARP_PX, BLURRED_PX, LAST_LEVEL = 512, 128, 12
SKIPPED_LEVELS = 5  # Those of less blur than the sharp tile has anyway.

_atlases: WeakKeyDictionary[Environment, Array] = WeakKeyDictionary()


def blur_kernel(cosines: Array, blur: Any) -> Array:
    """Its width is about that of a roughness of `blur`. At 1, it is what a matte surface takes."""
    spread = 1 + (1 - cosines) * ((blur**-4 - 1) / 3)
    weights: Array = np.maximum(cosines, 0) / (spread * spread * spread)
    return weights


def atlas_of(environment: Environment) -> Array:
    """(height, width) words. Insets and a restored context share it."""
    if environment not in _atlases:
        pixels = environment.pixels
        if pixels is None:
            from manymesh.render.shading.studio import studio

            pixels = studio()
        _atlases[environment] = shared_exponent(tiles_of(pixels))
    return _atlases[environment]


def tiles_of(pixels: Array) -> Array:
    to_column = SHARP_PX // BLURRED_PX
    atlas = np.zeros((SHARP_PX, SHARP_PX + LAST_LEVEL // to_column * BLURRED_PX, 3), np.float32)
    down, across = _places(SHARP_PX)
    atlas[:, :SHARP_PX] = _sampled(pixels, down * len(pixels) - 0.5, across)
    down, across = _places(BLURRED_PX)
    for level in range(1, LAST_LEVEL + 1):
        blur = ((level + SKIPPED_LEVELS) / (LAST_LEVEL + SKIPPED_LEVELS)) ** 2
        height = 96 if blur < 0.2 else 64 if blur < 0.4 else 32
        pixels = averaged(pixels, height, 2 * height)
        # Averaging and filtering, here and on the GPU, do some of the blurring.
        done = (np.pi / 2 / height) ** 2 + (np.pi / 2 / BLURRED_PX) ** 2
        rest = max(blur**4 - done * (1 - blur), blur**4 / 4) ** 0.25
        tile = _sampled(_blurred(pixels, rest), down * height, across)
        left, top = (BLURRED_PX * each for each in divmod(level - 1, to_column))
        atlas[top:, SHARP_PX + left :][:BLURRED_PX, :BLURRED_PX] = tile
    return atlas


def _blurred(pixels: Array, blur: float) -> Array:
    """It has one row more: they run from pole to pole, which is where floors look.

    Along a row the kernel only shifts, so there it is a product of spectra. Those come from a
    table of waves, since a page that is one file may lack `np.fft`.
    """
    height, width, _ = pixels.shape
    polar = (np.arange(height)[:, None] + 0.5) * (np.pi / height)
    radii, heights, count = np.sin(polar), np.cos(polar), width // 2 + 1
    phases = np.arange(count)[:, None] * np.arange(width) * (2 * np.pi / width)
    waves = np.array([np.cos(phases), np.sin(phases)])
    twice = 2.0 - (np.arange(count) % (count - 1) == 0)  # Most stand for a mirror image too.
    even = waves[0, :, :count] * twice
    channels = np.ascontiguousarray((pixels * radii[..., None]).swapaxes(1, 2))
    spectra = np.einsum("rcx,sfx->rcsf", channels, waves)
    spectra = np.concatenate([spectra, spectra[::-1]], axis=1)  # South has north's kernels.
    rows = []
    for angle in np.linspace(0, np.pi / 2, height // 2 + 1):
        near = abs(polar[:, 0] - angle) < min(24 * blur**2, np.pi / 2)
        cosines = np.sin(angle) * radii[near] * waves[0, 1, :count] + np.cos(angle) * heights[near]
        kernel = np.einsum("rx,fx->rf", blur_kernel(cosines, blur), even)
        kernel *= twice / (width * (kernel[:, :1] * radii[near]).sum())
        rows.append(np.einsum("rf,rcsf->csf", kernel, spectra[near]))
    back = np.ascontiguousarray(waves.reshape(-1, width).T)
    halves = np.einsum("rck,xk->rxc", np.reshape(rows, (len(rows), 6, -1)), back)
    return np.concatenate([halves[..., :3], halves[-2::-1, :, 3:]], dtype=np.float32)


def _places(size_px: int) -> tuple[Array, Array]:
    """Where each texel of a tile lies in a panorama, from 0 to 1.

    A tile is an octahedron, unfolded, with straight up in its middle. Its outer texels lie on the
    folds, so that filtering leaves no seam.
    """
    x = np.linspace(-1, 1, size_px, dtype=np.float32)
    z = x[:, None]
    y = 1 - abs(x) - abs(z)
    x, z = (each - np.copysign(np.maximum(-y, 0), each) for each in (x, z))
    return np.arctan2(np.sqrt(x * x + z * z), y) / np.pi, 0.5 + np.arctan2(z, x) / (2 * np.pi)


def _sampled(pixels: Array, rows: Array, across: Array) -> Array:
    """Between texels, at fractions of rows and at shares of the width."""
    height, width, _ = pixels.shape
    rows, columns = rows.clip(0, height - 1), across * width + (width - 0.5)
    top, left, texels = rows.astype(np.intp), columns.astype(np.intp), pixels.reshape(-1, 3)
    down, right = ((each - np.floor(each))[..., None] for each in (rows, columns))
    lines = []
    for row in top, np.minimum(top + 1, height - 1):
        one, other = (texels.take(row * width + at % width, axis=0) for at in (left, left + 1))
        lines.append(one + (other - one) * right)
    sampled: Array = lines[0] + (lines[1] - lines[0]) * down
    return sampled
