// three.js Points of a size in pixels: its own squares, or cut round to match manymesh's.
import * as THREE from "three";
import { createStage } from "./three_stage.js";
import { Workload, spec } from "./workload.js";

export function start(gl, options) {
  const work = new Workload(options);
  const stage = createStage(gl, work.layout);
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(work.home, 3))
    .setAttribute("color", new THREE.BufferAttribute(work.linearColors, 3));
  const material = new THREE.PointsMaterial({
    size: spec.point_size_px, sizeAttenuation: false, vertexColors: true,
  });
  if (options.round) {
    material.onBeforeCompile = (shader) => {
      shader.fragmentShader = shader.fragmentShader.replace(
        "void main() {", "void main() { if (length(gl_PointCoord - 0.5) > 0.5) discard;");
    };
  }
  stage.renderer.sortObjects = false;
  stage.add(new THREE.Points(geometry, material)).frustumCulled = false;
  return (t) => stage.render(work.view(t));
}
