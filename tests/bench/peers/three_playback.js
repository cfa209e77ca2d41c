// three.js InstancedMesh, with two keyframes blended straight into its matrices in every frame.
import * as THREE from "three";
import { createStage, geometryOf } from "./three_stage.js";
import { spec, Workload } from "./workload.js";

export function start(gl, { count }) {
  const work = new Workload({ work: "translate", count, turning: false });
  const stage = createStage(gl, work.layout);
  const { keyframes, fps, rad_per_keyframe } = spec.playback;
  const positions = Array.from({ length: keyframes }, (_, k) => {
    const reach = Math.sin(k * rad_per_keyframe);
    return work.home.map((x, i) => x + work.sway[i] * reach);
  });
  const matrices = work.place(new Float32Array(count * 16));
  const mesh = stage.add(
    new THREE.InstancedMesh(geometryOf(work.meshes[0]), new THREE.MeshLambertMaterial(), 0));
  Object.assign(mesh, { count, frustumCulled: false });
  mesh.instanceColor = new THREE.InstancedBufferAttribute(work.linearColors, 3);
  mesh.instanceMatrix = new THREE.InstancedBufferAttribute(matrices, 16).setUsage(THREE.DynamicDrawUsage);
  stage.renderer.sortObjects = false;

  return (t) => {
    const at = (t * fps) % (keyframes - 1), key = Math.floor(at), blend = at - key;
    const first = positions[key], second = positions[key + 1];
    for (let m = 12, p = 0; p < count * 3; m += 16, p += 3) {
      matrices[m] = first[p] + (second[p] - first[p]) * blend;
      matrices[m + 1] = first[p + 1] + (second[p + 1] - first[p + 1]) * blend;
      matrices[m + 2] = first[p + 2] + (second[p + 2] - first[p + 2]) * blend;
    }
    mesh.instanceMatrix.needsUpdate = true;
    stage.render(work.view(t));
  };
}
