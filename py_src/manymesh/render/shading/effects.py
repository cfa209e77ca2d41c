"""What shadows, fog and bloom add to the program of each mesh."""

from manymesh.gpu.module import Module
from manymesh.render.declarations import FOG, SHADOW
from manymesh.render.shading.composer import FROM_EYE

SHADOWED = Module(
    "light/shadowed.glsl",
    needs=(FROM_EYE,),
    only_with="sunlit",
    blocks=(SHADOW,),
    pass_samplers=("shadow_map",),
)
FOGGED = Module("output/fogged.glsl", needs=(FROM_EYE,), blocks=(FOG,))
GLOW = Module("output/glow.glsl")
