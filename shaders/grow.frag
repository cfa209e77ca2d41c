// Doubles an image through a tent filter. `share` is how much of it blends over the target.
uniform sampler2D source;
uniform float spread;  // In source texels.
uniform float share;

in vec2 uv;
out vec4 out_color;

void main() {
    vec2 step_a = spread / vec2(textureSize(source, 0));
    vec2 step_b = vec2(step_a.x, -step_a.y);
    vec3 sum = texture(source, uv + step_a).rgb + texture(source, uv - step_a).rgb
        + texture(source, uv + step_b).rgb + texture(source, uv - step_b).rgb;
    out_color = vec4(sum * 0.25, share);
}
