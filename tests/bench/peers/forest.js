// @ts-check
// The forest as one InstancedMesh, with no levels of detail.
import * as THREE from "three";
import { createStage, srgb } from "./three_stage.js";
import { spec } from "./workload.js";

/**
 * @param {WebGL2RenderingContext} gl
 * @returns {Promise<(t: number) => void>}
 */
export async function start(gl) {
  const { vertices, triangles, position, scale, color } = await (await fetch("./forest.json")).json();
  const { eye: [x, y, z], target, sway } = spec.forest;
  const stage = createStage(gl, spec.forest);
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.Float32BufferAttribute(vertices.flat(), 3))
    .setIndex(triangles.flat());
  geometry.computeVertexNormals();
  const trees = stage.add(new THREE.InstancedMesh(geometry, new THREE.MeshLambertMaterial(), position.length));
  trees.frustumCulled = false;
  const matrix = new THREE.Matrix4();
  for (let i = 0; i < position.length; i++) {
    const [size] = scale[i];
    trees.setMatrixAt(i, matrix.makeScale(size, size, size).setPosition(...position[i]));
    trees.setColorAt(i, srgb(color[i]));
  }
  return (t) => stage.render({ eye: [x + sway * Math.sin(t), y, z], target });
}
