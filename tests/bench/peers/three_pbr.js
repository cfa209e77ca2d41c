// @ts-check
// Metal spheres in MeshStandardMaterial, under the same panorama, sun and tone mapping as ours.
import * as THREE from "three";
import { createStage } from "./three_stage.js";
import { linear, spec, uniform } from "./workload.js";

/** @param {WebGL2RenderingContext} gl @param {{count: number}} options */
export async function start(gl, { count }) {
  const { rings, reach, roughness, eye: [radius, height] } = spec.pbr;
  const stage = createStage(gl, spec.pbr);
  const halves = new Uint16Array(await (await fetch("./studio.f16")).arrayBuffer());
  const rows = Math.sqrt(halves.length / 8);
  const studio = new THREE.DataTexture(halves, 2 * rows, rows, THREE.RGBAFormat, THREE.HalfFloatType);
  studio.minFilter = studio.magFilter = THREE.LinearFilter;
  studio.mapping = THREE.EquirectangularReflectionMapping;
  studio.needsUpdate = true;
  stage.surround(studio);

  const sphere = new THREE.SphereGeometry(1, 2 * rings, rings).deleteAttribute("uv");
  const metal = new THREE.MeshStandardMaterial({ metalness: 1, roughness });
  const mesh = stage.add(new THREE.InstancedMesh(sphere, metal, count));
  const homes = uniform(count, 1, reach.map((/** @type {number} */ x) => -x), reach, 3);
  for (let i = 0; i < count; i++) mesh.instanceMatrix.array.set(homes.subarray(3 * i, 3 * i + 3), 16 * i + 12);
  mesh.instanceColor = new THREE.InstancedBufferAttribute(uniform(count, 2, 0.5, 1, 3).map(linear), 3);
  mesh.frustumCulled = false;

  return (/** @type {number} */ t) => {
    const angle = t * spec.turn_rad_per_second;
    stage.render({ eye: [Math.sin(angle) * radius, height, Math.cos(angle) * radius], target: [0, 0, 0] });
  };
}
