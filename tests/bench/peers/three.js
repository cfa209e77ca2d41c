// three.js InstancedMesh: direct array writes, update ranges, and no bounding sphere to keep.
import * as THREE from "three";
import { mergeVertices } from "three/addons/utils/BufferGeometryUtils.js";
import { createStage, geometryOf } from "./three_stage.js";
import { Workload } from "./workload.js";

// 320 triangles that share their 162 vertices.
const sphere = () => mergeVertices(new THREE.IcosahedronGeometry(1, 3).deleteAttribute("uv"));

export function start(gl, options) {
  const work = new Workload(options);
  const stage = createStage(gl, work.layout);
  const geometries = options.work === "spheres" ? [sphere()] : work.meshes.map(geometryOf);
  const material = new THREE.MeshLambertMaterial();
  stage.renderer.sortObjects = false;
  let attribute = null;

  function build() {
    const matrices = work.place(new Float32Array(work.count * 16));
    const each = work.count / geometries.length;
    const rows = (array, index, width) => new THREE.InstancedBufferAttribute(
      array.subarray(index * each * width, (index + 1) * each * width), width);
    geometries.forEach((geometry, index) => {
      // A count of 0 skips the constructor's pass over identity matrices.
      const mesh = stage.add(new THREE.InstancedMesh(geometry, material, 0));
      mesh.count = each;
      mesh.frustumCulled = false;
      mesh.instanceColor = rows(work.linearColors, index, 3);
      mesh.instanceMatrix = attribute = rows(matrices, index, 16);
      if (work.moves) attribute.setUsage(THREE.DynamicDrawUsage);
    });
  }

  return (t) => {
    const first = !attribute;
    if (first) build();
    if (work.moves) {
      const ids = work.move(attribute.array, t);
      // Only the translation changes, so only those 12 bytes of each matrix are sent.
      if (ids && !first && !options.whole) for (const id of ids) attribute.addUpdateRange(id * 16 + 12, 3);
      attribute.needsUpdate = true;
    }
    stage.render(work.view(t));
  };
}
