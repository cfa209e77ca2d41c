// Colours and filters three.js Points in a plain loop. It sends only four bytes a point, from a
// table of the map's sRGB colours; an alpha of 0 hides those that the filter leaves out.
import * as THREE from "three";
import { spec, uniform } from "./workload.js";

export async function recoloring(count) {
  const levels = new Uint32Array(await (await fetch("viridis.rgba")).arrayBuffer());
  const [scores, ages] = [10, 11].map((stream) => uniform(count, stream, 0, 1));
  const words = new Uint32Array(count);
  const colors = new THREE.BufferAttribute(new Uint8Array(words.buffer), 4, true);
  colors.setUsage(THREE.DynamicDrawUsage);

  function paint(low, high, from, to) {
    const perUnit = 256 / (high - low);
    for (let i = 0; i < count; i++) {
      const level = Math.min(Math.max((scores[i] - low) * perUnit, 0), 255) | 0;
      words[i] = levels[level] | (-((ages[i] >= from) & (ages[i] <= to)) << 24);
    }
    colors.needsUpdate = true;
  }

  function update(t) {
    const shift = spec.recolor_shift * Math.sin(t);
    paint(0.2 + shift, 0.8 + shift, 0.25 - shift, 0.75 - shift);
  }

  function patch(shader) {
    shader.vertexShader = `${THREE.ShaderChunk.colorspace_pars_fragment}\n${shader.vertexShader}`.replace(
      "#include <fog_vertex>",
      "$&\nvColor = sRGBTransferEOTF(vColor); if (color.a == 0.0) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);",
    );
  }

  return { colors, update, patch };
}
