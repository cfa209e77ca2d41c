// three.js BatchedMesh, which its manual recommends for many distinct meshes of one material.
import * as THREE from "three";
import { createStage, geometryOf } from "./three_stage.js";
import { Workload } from "./workload.js";

export function start(gl, options) {
  const work = new Workload(options);
  const stage = createStage(gl, work.layout);
  const { count, meshes } = work;
  let batch = null;

  function build() {
    const material = new THREE.MeshLambertMaterial();
    batch = stage.add(new THREE.BatchedMesh(count, meshes.length * 24, meshes.length * 36, material));
    batch.frustumCulled = batch.perObjectFrustumCulled = batch.sortObjects = false;
    const geometryIds = meshes.map((mesh) => batch.addGeometry(geometryOf(mesh)));
    const matrices = work.place(new Float32Array(count * 16));
    const matrix = new THREE.Matrix4(), color = new THREE.Color();
    for (let i = 0; i < count; i++) {
      const id = batch.addInstance(geometryIds[Math.floor((i * meshes.length) / count)]);
      batch.setMatrixAt(id, matrix.fromArray(matrices, i * 16));
      batch.setColorAt(id, color.fromArray(work.linearColors, i * 3));
    }
  }

  return (t) => {
    if (!batch) build();
    stage.render(work.view(t));
  };
}
