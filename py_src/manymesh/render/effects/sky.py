"""The sky behind everything: a gradient, the sun or the moon, and stars."""

import math

from manymesh.gpu.block import UniformBlock
from manymesh.render.effects.air import AIR_GLSL, AIR_MEMBERS, air_values, night
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.effect import Effect
from manymesh.render.effects.fullscreen import draw_statements
from manymesh.render.effects.plan import Plan
from manymesh.render.frame import Frame, Output
from manymesh.render.view import View
from manymesh.scene.camera import Camera


class Sky(Effect):
    block = UniformBlock(
        "Sky",
        **AIR_MEMBERS,
        ray_forward="vec4",  # Through the middle of the picture. w is a pixel's angle, in radians.
        ray_right="vec4",  # What the right edge adds to it.
        ray_up="vec4",
        disc_color="vec4",
    )
    _lit_by: object = None

    def behind_glass(self, plan: Plan) -> None:
        plan.draw_over("sky", self._draw)

    def look(self, frame: Frame, camera: Camera, view: View) -> bool:
        light, uniforms = frame.contents.light, self.uniforms
        if (lit_by := (light, light.version, camera.up, camera.orthographic)) != self._lit_by:
            # Parallel rays all meet one point of the sky, and never the sun or a star.
            darkness, has_disc = night(light), not camera.orthographic
            # The sun is far brighter than white, and the moon is just white.
            brightness = min(light.sun_intensity * 10, 1) * (14 - 12.9 * darkness) * has_disc
            disc = [channel ** (2.2 - 1.5 * darkness) * brightness for channel in light.sun_color]
            uniforms.set(**air_values(frame.contents), disc_color=(*disc, 0))
            self._lit_by, self._has_stars = lit_by, has_disc and darkness > 0
        if (source := (lit_by, view.axes, camera.fov_degrees, view.size_px)) != uniforms.source:
            (width_px, height_px), (rx, ry, rz, ux, uy, uz, bx, by, bz) = view.size_px, view.axes
            slope = math.tan(math.radians(camera.fov_degrees) / 2)
            tall = slope * (not camera.orthographic)
            wide = tall * width_px / height_px
            uniforms.set(
                ray_forward=(-bx, -by, -bz, 2 * slope / height_px),
                ray_right=(rx * wide, ry * wide, rz * wide, 0),
                ray_up=(ux * tall, uy * tall, uz * tall, 0),
            )
            uniforms.send(source)
        return self._has_stars

    def _draw(self, context: PassContext, into: Output) -> None:
        """Fills what the opaque pass left on the far plane, so that hidden sky costs nothing."""
        self.bind(context)
        glsl = _SKY + _STARS * self._has_stars + _DITHER
        state = {"depth_test": True, "depth_write": False}
        declarations = self.block.glsl + AIR_GLSL + _FUNCTIONS
        draw_statements(context, glsl, into, {}, declarations, (self.block,), **state)


_FUNCTIONS = """
vec3 hash(vec3 cell) {
    uvec3 bits = uvec3(ivec3(cell) + 1000) * uvec3(0x9E3779B1u, 0x85EBCA77u, 0xC2B2AE3Du);
    uint mixed = bits.x ^ bits.y ^ bits.z;
    mixed = (mixed ^ (mixed >> 15)) * 0x2C1B3C6Du;
    mixed ^= mixed >> 13;
    return vec3(uvec3(mixed, mixed >> 10, mixed >> 20) & 1023u) / 1023.0;
}

// At most one star in each cell of a grid that the sphere of directions cuts through.
vec3 stars(vec3 direction) {
    const float CELLS = 42.0;
    vec3 cell = floor(direction * CELLS);
    vec3 random = hash(cell);
    vec3 star = normalize(cell + 0.25 + 0.5 * random);
    float brightness = pow(fract(dot(random, vec3(37.0, 57.0, 17.0))), 26.0);
    vec3 inside = star * CELLS - cell;
    bool whole = all(lessThan(abs(inside - 0.5), vec3(0.38)));
    float star_rad = clamp(1.3 * ray_forward.w, 0.0008, 0.006);
    float spot = max(1.0 - distance(direction, star) / star_rad, 0.0);
    return mix(vec3(0.7, 0.8, 1.0), vec3(1.0, 0.9, 0.75), random.x)
        * (whole ? 1.4 * brightness * spot * spot : 0.0);
}
"""
_SKY = """
const float DISC_RAD = 0.022;
vec2 screen = uv * 2.0 - 1.0;
vec3 direction = normalize(ray_forward.xyz + ray_right.xyz * screen.x + ray_up.xyz * screen.y);
float height = dot(direction, air_up.xyz);
float from_sun = distance(direction, air_to_sun.xyz);
float disc = clamp((DISC_RAD - from_sun) / ray_forward.w + 0.5, 0.0, 1.0);
float halo = DISC_RAD / max(from_sun, DISC_RAD);
float above = smoothstep(0.0, 0.02, height);  // Fog has no sun in it, so they meet unseen.
mm_glow.rgb = disc_color.rgb * (disc * above);
vec3 sky = air_color(direction) + disc_color.rgb * ((disc + 0.05 * halo * halo * halo) * above);
"""
_STARS = "sky += stars(direction) * (air_haze.w * smoothstep(0.02, 0.25, height) * (1.0 - disc));"
_DITHER = """
// Half a level of noise hides the bands of an 8-bit gradient.
float noise = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5;
color.rgb = srgb_from_linear(sky) + noise / 255.0;
"""
