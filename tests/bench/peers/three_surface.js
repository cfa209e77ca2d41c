// A three.js Mesh whose positions are rewritten in every frame, followed by computeVertexNormals.
import * as THREE from "three";
import { createStage, geometryOf, srgb } from "./three_stage.js";
import { spec } from "./workload.js";

export function start(gl) {
  const wave = spec.surface;
  const { rows, columns, spacing } = wave;
  const count = rows * columns;
  const positions = new Float32Array(count * 3);
  const [sines, cosines] = [new Float32Array(count), new Float32Array(count)];
  const indices = [];
  for (let i = 0; i < count; i++) {
    const row = Math.floor(i / columns), column = i % columns;
    const x = (column - columns / 2) * spacing, z = (row - rows / 2) * spacing;
    positions.set([x, 0, z], i * 3);
    sines[i] = wave.height * Math.sin(Math.hypot(x, z) * wave.rad_per_unit);
    cosines[i] = wave.height * Math.cos(Math.hypot(x, z) * wave.rad_per_unit);
    if (row < rows - 1 && column < columns - 1) {
      indices.push(i, i + columns, i + 1, i + 1, i + columns, i + columns + 1);
    }
  }
  const normals = new Float32Array(count * 3);
  const geometry = geometryOf({ positions, normals, indices: Uint32Array.from(indices) });
  for (const each of Object.values(geometry.attributes)) each.setUsage(THREE.DynamicDrawUsage);
  const stage = createStage(gl, wave);
  const material = new THREE.MeshLambertMaterial({ color: srgb(wave.color), side: THREE.DoubleSide });
  stage.add(new THREE.Mesh(geometry, material)).frustumCulled = false;

  return (t) => {
    const cosine = Math.cos(3 * t), sine = Math.sin(3 * t);
    for (let i = 0; i < count; i++) positions[i * 3 + 1] = sines[i] * cosine - cosines[i] * sine;
    geometry.attributes.position.needsUpdate = true;
    geometry.computeVertexNormals();
    stage.render(wave);
  };
}
