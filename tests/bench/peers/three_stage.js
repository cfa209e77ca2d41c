// The renderer, camera and lights that the three.js peers share.
import * as THREE from "three";
import { spec } from "./workload.js";

export const srgb = (rgb) => new THREE.Color().setRGB(rgb[0], rgb[1], rgb[2], THREE.SRGBColorSpace);

export function geometryOf({ positions, normals, indices }) {
  return new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(positions, 3))
    .setAttribute("normal", new THREE.BufferAttribute(normals, 3))
    .setIndex(new THREE.BufferAttribute(indices, 1));
}

export function createStage(gl, { near, far }) {
  const { canvas } = gl;
  const renderer = new THREE.WebGLRenderer({ canvas, context: gl });
  renderer.setClearColor(spec.background);
  const camera = new THREE.PerspectiveCamera(spec.fov_degrees, canvas.width / canvas.height, near, far);
  const scene = new THREE.Scene();

  // Lambert's BRDF divides by pi. With that undone, this is manymesh's lighting.
  const { light } = spec;
  const sun = new THREE.DirectionalLight(srgb(light.sun_color), light.sun_intensity * Math.PI);
  sun.position.fromArray(light.sun_direction);
  const sky = new THREE.HemisphereLight(
    srgb(light.sky_color), srgb(light.ground_color), light.sky_intensity * Math.PI);
  scene.add(sun, sky);
  scene.updateMatrixWorld();
  scene.matrixWorldAutoUpdate = false;

  function add(object) {
    object.matrixAutoUpdate = false;
    scene.add(object);
    return object;
  }

  /** Lights the scene by a panorama in place of the sky, and tone maps as manymesh does. */
  function surround(panorama) {
    scene.remove(sky);
    scene.environment = panorama;
    renderer.toneMapping = THREE.NeutralToneMapping;
  }

  function render({ eye, target }) {
    camera.position.fromArray(eye);
    camera.lookAt(target[0], target[1], target[2]);
    renderer.render(scene, camera);
  }

  return { renderer, add, surround, render };
}
