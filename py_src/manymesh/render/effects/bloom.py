"""Blurs the light that is emitted, adds it to the picture, and tone maps the sum."""

from manymesh.gpu.module import Module
from manymesh.gpu.target_spec import TargetSpec
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.effect import Effect
from manymesh.render.effects.fullscreen import blur
from manymesh.render.effects.plan import Needs, Plan

_LEVELS = 8
_STRENGTH = 0.5
_GLOW = """
#slot fragment
layout(location = 1) out vec4 mm_out_glow;

#slot output
mm_out_glow = vec4(mm_glow, color.a);
"""


class Bloom(Effect):
    modules = (Module("glow", _GLOW),)

    def aim(self, needs: Needs) -> None:
        needs.offscreen = needs.glow = True
        if self.device.gl.getExtension("EXT_color_buffer_float"):
            needs.color_format = "rgba16f"
        else:
            needs.notes.append(
                "bloom is 8-bit, so nothing glows brighter than white: this device cannot draw "
                "into float targets (EXT_color_buffer_float)"
            )

    def after_meshes(self, plan: Plan) -> None:
        glow, step = plan.readable(plan.into.glow), plan.graph.add_pass("bloom")
        step.read(glow)
        bloom = step.create("bloom", TargetSpec(plan.needs.color_format, scale=0.5, levels=_LEVELS))

        @step.execute
        def draw(context: PassContext) -> None:
            chain = context.view(bloom).target
            # Stopping at about a dozen rows makes a halo the same share of any screen.
            levels = max(1, (chain.size[1] // 8).bit_length())
            blur(context, context.view(glow), chain, levels, share=0.62)

        glsl = _TONE_MAP + _HALO_ALPHA * (not plan.needs.shared)
        plan.add_filter("tone map", glsl, bloom=bloom, strength=lambda s: (_STRENGTH * s.bloom,))


_TONE_MAP = """
vec3 light = linear_from_srgb(clamp(color.rgb, 0.0, 64.0)) + texture(bloom, uv).rgb * strength;
// Colours up to the knee are left alone, so that turning bloom on does not regrade a scene.
// Brighter ones bend towards white.
const float KNEE = 0.8;
vec3 over = max(light - KNEE, 0.0);
vec3 bent = min(light, KNEE) + (1.0 - KNEE) * over / (over + 1.0 - KNEE);
float peak = max(max(light.r, light.g), max(light.b, KNEE));
float bent_peak = max(max(bent.r, bent.g), max(bent.b, KNEE));
// Bending each channel turns orange yellow, and keeping the hue turns it pink: take half.
vec3 mapped = mix(bent, light * (bent_peak / peak), 0.5);
float lost = peak - bent_peak;
color.rgb = srgb_from_linear(mix(mapped, vec3(bent_peak), lost / (lost + 12.0)));
"""
# A halo over a clear background needs some alpha of its own, or a PNG would lose it.
_HALO_ALPHA = "color.a = max(color.a, max(color.r, max(color.g, color.b)));"
