// three.js Points of a size in pixels: its own squares, or cut round to match manymesh's.
import * as THREE from "three";
import { recoloring } from "./three_recolor.js";
import { createStage } from "./three_stage.js";
import { Workload, spec } from "./workload.js";

export async function start(gl, options) {
  const work = new Workload(options);
  const stage = createStage(gl, work.layout);
  const painter = options.work === "recolor" ? await recoloring(work.count) : null;
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(work.home, 3))
    .setAttribute("color", painter?.colors ?? new THREE.BufferAttribute(work.linearColors, 3));
  const material = new THREE.PointsMaterial({
    size: spec.point_size_px, sizeAttenuation: false, vertexColors: true,
  });
  if (options.round) {
    // A pixel wider, for an edge that fades over that pixel by covering fewer of its four samples.
    const size = (material.size += 1).toFixed(1);
    material.alphaToCoverage = true;
    Object.assign(material, {
      blending: THREE.CustomBlending, blendSrc: THREE.OneFactor, blendDst: THREE.ZeroFactor,
      blendSrcAlpha: THREE.OneFactor, blendDstAlpha: THREE.OneFactor,
    });
    material.onBeforeCompile = (shader) => {
      painter?.patch(shader);
      shader.fragmentShader = shader.fragmentShader.replace("#include <color_fragment>", `$&
        diffuseColor.a = floor(clamp((0.5 - length(gl_PointCoord - 0.5)) * ${size}, 0.0, 1.0) * 4.0 + 0.5) / 4.0;
        if (diffuseColor.a == 0.0) discard;`);
    };
  }
  stage.renderer.sortObjects = false;
  stage.add(new THREE.Points(geometry, material)).frustumCulled = false;
  return (t) => {
    painter?.update(t);
    stage.render(work.view(t));
  };
}
