"""glTF's BRDF, integrated directly over every texel of a panorama, and Khronos PBR Neutral."""

import numpy as np


def directions(height, width):
    """Of each texel, with Y up; and the solid angle of each."""
    polar, around = np.meshgrid(
        (np.arange(height) + 0.5) * np.pi / height,
        ((np.arange(width) + 0.5) / width - 0.5) * 2 * np.pi,
        indexing="ij",
    )
    rays = np.stack([np.sin(polar) * np.cos(around), np.cos(polar), np.sin(polar) * np.sin(around)])
    return rays.transpose(1, 2, 0), np.sin(polar) * 2 * np.pi**2 / (height * width)


def reflected(normals, eyes, lights, irradiances, color, metallic, roughness):
    """(N, 3) light towards each eye, from (L, 3) directions that each bring some."""
    normals, eyes, lights, irradiances = map(np.float32, (normals, eyes, lights, irradiances))
    squared, n_v = np.float32(roughness**4), (normals * eyes).sum(axis=1, keepdims=True)
    n_l, v_h = (normals @ lights.T).clip(0), np.sqrt((0.5 + eyes @ lights.T / 2).clip(1e-8))
    n_h = ((n_l + n_v) / (2 * v_h)).clip(0, 1)
    facets = squared / np.pi / (n_h**2 * (squared - 1) + 1) ** 2
    hiding = n_l * np.sqrt(squared + (1 - squared) * n_v**2)
    hiding += n_v * np.sqrt(squared + (1 - squared) * n_l**2)
    specular, schlick = n_l * facets / (2 * hiding), (1 - v_h) ** 5
    head_on = 0.04 + (np.asarray(color) - 0.04) * metallic
    diffuse = np.multiply(color, 0.96 * (1 - metallic) / np.pi)
    return (
        (specular * (1 - schlick)) @ irradiances * head_on
        + (specular * schlick) @ irradiances
        + (n_l * (1 - schlick)) @ irradiances * diffuse
    )


def under(panorama, normals, eyes, *material):
    rays, areas = directions(*panorama.shape[:2])
    lights = rays.reshape(-1, 3), (panorama * areas[..., None]).reshape(-1, 3)
    return reflected(normals, eyes, *lights, *material)


def neutral(light):
    least = light.min(axis=-1, keepdims=True)
    light = light - np.where(least < 0.08, least - 6.25 * least**2, 0.04)
    peak = light.max(axis=-1, keepdims=True).clip(1e-9)
    bent = 1 - 0.24**2 / (peak.clip(0.76) + 0.24 - 0.76)
    white = 1 - 1 / (0.15 * (peak - bent) + 1)
    return np.where(peak < 0.76, light, light * bent / peak * (1 - white) + bent * white)


def srgb_bytes(light):
    light = np.clip(light, 0, 1)
    return 255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def linear(srgb):
    srgb = np.asarray(srgb)
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
