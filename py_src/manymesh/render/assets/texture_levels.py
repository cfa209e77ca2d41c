"""Keeps each large texture no larger than its nearest instance can show."""

import math

import numpy as np

from manymesh.gpu.texture import ImageTexture
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draw.payload import stretch
from manymesh.render.draw.queued import QueuedFrame
from manymesh.render.retained.resident import Resident
from manymesh.render.view import View

REDUCED_SIZES_PX = (512, 1024)
_UNEVEN_DENSITY = 2  # Some faces have fewer texels to the unit than the average.
_SHRINK_BELOW = 0.7  # Shrinking waits for this much of the smaller size, so a wobble is free.


def is_large(texture: ImageTexture) -> bool:
    return max(texture.full_size_px or (0, 0)) > REDUCED_SIZES_PX[0]


def choose_sizes(residents: list[Resident], queued: QueuedFrame | None, view: View) -> None:
    needed_px: dict[ImageTexture, float] = {}

    def need(parts: list[PreparedPart], scale: float, distance: float) -> None:
        for part in parts:
            assert part.texture is not None
            span_px = part.units_per_uv * scale * view.focal_px / max(distance, view.near)
            needed_px[part.texture] = max(needed_px.get(part.texture, 0), span_px * _UNEVEN_DENSITY)

    def large(parts: list[PreparedPart]) -> list[PreparedPart]:
        return [part for part in parts if part.texture and is_large(part.texture)]

    for resident in residents:
        if parts := large([part for model in resident.models for part in model.parts]):
            chunks = resident.chunks
            chunks.refresh()
            if chunks.box:
                eye = np.subtract(view.eye, resident.snapshot.origin)
                nearest = eye.clip(chunks.box[:3], chunks.box[3:])
                need(parts, chunks.largest_scale, math.dist(eye, nearest))
    for _, model, payload in queued.calls if queued else ():
        if payload.size and (parts := large(model.parts)):
            scale, offsets = float(stretch(payload.linear).max()), payload.position - view.eye
            nearest = math.sqrt(np.einsum("ij,ij->i", offsets, offsets).min())
            need(parts, scale, nearest - model.radius * scale)

    for texture, size_px in needed_px.items():
        fitting = (
            limit_px
            for limit_px in REDUCED_SIZES_PX
            if size_px <= limit_px * (_SHRINK_BELOW if limit_px < texture.limit_px else 1)
        )
        texture.limit_px = next(fitting, max(texture.full_size_px or (0, 0)))
