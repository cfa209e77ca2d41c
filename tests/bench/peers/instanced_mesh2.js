// InstancedMesh2: a BVH for the still world, and no per-instance culling where all is in view.
import { InstancedMesh2 } from "@three.ez/instanced-mesh";
import * as THREE from "three";
import { createStage, geometryOf } from "./three_stage.js";
import { Workload } from "./workload.js";

export function start(gl, options) {
  const work = new Workload(options);
  const stage = createStage(gl, work.layout);
  const geometry = geometryOf(work.meshes[0]);
  let mesh = null;

  function build() {
    const settings = { capacity: work.count, renderer: stage.renderer };
    mesh = stage.add(new InstancedMesh2(geometry, new THREE.MeshLambertMaterial(), settings));
    mesh.frustumCulled = false;
    mesh.addInstances(work.count);
    work.place(mesh.matricesTexture.image.data);
    mesh.setColorAt(0, 0xffffff); // Creates the colour texture.
    work.rgbaColors(mesh.colorsTexture.image.data);
    mesh.matricesTexture.partialUpdate = work.work === "sparse";
    if (options.layout === "plain") mesh.computeBVH();
    else mesh.perObjectFrustumCulled = false;
  }

  return (t) => {
    if (!mesh) build();
    if (work.moves) {
      const texture = mesh.matricesTexture;
      const ids = work.move(texture.image.data, t);
      if (ids) for (const id of ids) texture.enqueueUpdate(id);
      else texture.enqueueUpdate(0);
    }
    stage.render(work.view(t));
  };
}
