"""The textures that a batch needs beside its colour's: its maps, and the table of lobes."""

import base64
from collections.abc import Callable, Hashable, Iterator
from functools import partial

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.texture import ImageTexture, MapTexture, float_texture
from manymesh.render.assets.batch import Batch, BoundMap
from manymesh.render.shading import lobe_table

_WHITE = 255, 255, 255, 255
# Whether each holds sRGB colours, and the texel that has no effect.
_STORED_AS = {
    "normal_map": (False, (128, 128, 255, 255)),
    "occlusion_map": (False, _WHITE),
    "metallic_roughness_map": (False, _WHITE),
    "emissive_map": (True, (0, 0, 0, 255)),
}


class LobeTexture(ImageTexture):
    def __init__(self, device: Device) -> None:
        super().__init__(device, (), is_array=False)
        table = np.frombuffer(base64.b64decode(lobe_table.BASE64), np.float16)
        self.handle = float_texture(device, table.reshape(-1, *lobe_table.SHAPE[2:]))

    def measure(self) -> None:
        pass

    def advance(self) -> bool:
        return True


def maps_for(
    batch: Batch, take: Callable[[Hashable, Callable[[], ImageTexture]], ImageTexture]
) -> Iterator[BoundMap]:
    """`take` shares a texture by its key. Occlusion and roughness are often one image."""
    device, key = batch.device, batch.key
    if key.finish:
        yield BoundMap("mm_lobes", take(LobeTexture, partial(LobeTexture, device)), 0, None)
    for name, source in key.maps:
        stored_as = source.texture, *_STORED_AS[name]
        own = source.filter, source.wrap_u, source.wrap_v
        sampler = device.sampler(*(a or b for a, b in zip(own, key.sampler, strict=True)))
        texture = take(stored_as, partial(MapTexture, device, *stored_as))
        yield BoundMap(f"mm_{name}", texture, sampler, source)
