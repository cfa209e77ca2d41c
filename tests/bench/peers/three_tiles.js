// three.js InstancedMesh, one for each tile of the ground, which three.js culls by its sphere.
import * as THREE from "three";
import { createStage, geometryOf } from "./three_stage.js";
import { Workload } from "./workload.js";

const TILES_A_SIDE = 64; // The fastest whole frame of 16, 32, 64 and 128.

export function start(gl, options) {
  const work = new Workload(options);
  const stage = createStage(gl, work.layout);
  const geometry = geometryOf(work.meshes[0]);
  const material = new THREE.MeshLambertMaterial();
  const side = options.tiles ?? TILES_A_SIDE;
  stage.renderer.sortObjects = false;
  let built = false;

  function build() {
    const { count, home, linearColors } = work;
    const matrices = work.place(new Float32Array(count * 16));
    const [width, , depth] = work.layout.extent;
    const cell = (x, extent) => Math.min(Math.floor((x / extent + 0.5) * side), side - 1);
    const tiles = Array.from({ length: side * side }, () => []);
    for (let i = 0; i < count; i++) tiles[cell(home[i * 3], width) * side + cell(home[i * 3 + 2], depth)].push(i);
    const gathered = (array, ids, size) => {
      const rows = new Float32Array(ids.length * size);
      ids.forEach((id, at) => rows.set(array.subarray(id * size, (id + 1) * size), at * size));
      return new THREE.InstancedBufferAttribute(rows, size);
    };
    for (const ids of tiles.filter((each) => each.length)) {
      const mesh = stage.add(new THREE.InstancedMesh(geometry, material, 0));
      mesh.count = ids.length;
      mesh.instanceMatrix = gathered(matrices, ids, 16);
      mesh.instanceColor = gathered(linearColors, ids, 3);
      mesh.computeBoundingSphere();
    }
    built = true;
  }

  return (t) => {
    if (!built) build();
    stage.render(work.view(t));
  };
}
