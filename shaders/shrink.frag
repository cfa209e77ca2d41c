// Halves an image. With `grow.frag` on the way back up, it makes a wide blur from few taps.
uniform sampler2D source;
uniform float spread;  // In source texels.

in vec2 uv;
out vec4 out_color;

void main() {
    vec2 step_a = spread / vec2(textureSize(source, 0));
    vec2 step_b = vec2(step_a.x, -step_a.y);
    vec3 sum = 2.0 * texture(source, uv).rgb
        + texture(source, uv + step_a).rgb + texture(source, uv - step_a).rgb
        + texture(source, uv + step_b).rgb + texture(source, uv - step_b).rgb;
    // The cap keeps one overflowing pixel from spreading infinity over the picture.
    out_color = vec4(min(sum / 6.0, 256.0), 1.0);
}
