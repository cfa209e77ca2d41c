// Babylon.js thin instances, with the scene frozen as its guide to optimising advises.
// StandardMaterial lights in gamma space, so a ShaderMaterial carries the common lighting.
import { Workload, linear, spec } from "./workload.js";

await new Promise((resolve, reject) => {
  const src = "../node_modules/babylonjs/babylon.js";
  document.head.append(Object.assign(document.createElement("script"), { src, onload: resolve, onerror: reject }));
});

const { light } = spec;
const vec3 = (xyz) => `vec3(${xyz.map((x) => x.toFixed(6))})`;
const radiance = (color, intensity) => vec3(color.map((c) => linear(c) * intensity));

const vertexSource = `
  attribute vec3 position, normal, tint;
  #include<instancesDeclaration>
  uniform mat4 viewProjection;
  varying vec3 vNormal, vTint;
  void main() {
    mat4 placed = mat4(world0, world1, world2, world3);
    vNormal = mat3(placed) * normal;
    vTint = tint;
    gl_Position = viewProjection * (placed * vec4(position, 1.0));
  }`;

const fragmentSource = `
  varying vec3 vNormal, vTint;
  void main() {
    vec3 n = normalize(vNormal);
    vec3 sky = mix(${radiance(light.ground_color, light.sky_intensity)},
      ${radiance(light.sky_color, light.sky_intensity)}, n.y * 0.5 + 0.5);
    vec3 sun = ${radiance(light.sun_color, light.sun_intensity)}
      * max(dot(n, ${vec3(light.sun_direction)}), 0.0);
    vec3 lit = vTint * (sky + sun);
    vec3 encoded = mix(1.055 * pow(lit, vec3(1.0 / 2.4)) - 0.055, lit * 12.92, step(lit, vec3(0.0031308)));
    gl_FragColor = vec4(encoded, 1.0);
  }`;

export async function start(gl, options) {
  const work = new Workload(options);
  const engine = new BABYLON.Engine(gl, false, { doNotHandleContextLost: true });
  const scene = new BABYLON.Scene(engine);
  scene.useRightHandedSystem = true;
  scene.performancePriority = BABYLON.ScenePerformancePriority.Aggressive;
  scene.autoClear = true;
  scene.clearColor = BABYLON.Color4.FromHexString(`${spec.background}ff`);

  const camera = new BABYLON.TargetCamera("camera", BABYLON.Vector3.Zero(), scene);
  Object.assign(camera, { fov: (spec.fov_degrees * Math.PI) / 180, minZ: work.layout.near, maxZ: work.layout.far });
  const target = BABYLON.Vector3.Zero();

  const mesh = new BABYLON.Mesh("cube", scene);
  Object.assign(new BABYLON.VertexData(), work.meshes[0]).applyToMesh(mesh);
  mesh.sideOrientation = BABYLON.Material.CounterClockWiseSideOrientation;
  mesh.alwaysSelectAsActiveMesh = mesh.doNotSyncBoundingInfo = true;
  mesh.freezeWorldMatrix();
  mesh.material = new BABYLON.ShaderMaterial("lit", scene, { vertexSource, fragmentSource }, {
    attributes: ["position", "normal", "tint"],
    uniforms: ["world", "viewProjection"],
  });
  // Babylon compiles asynchronously, so unlike the others it is given its shader before the build.
  mesh.thinInstanceSetBuffer("matrix", new Float32Array(16), 16);
  mesh.thinInstanceSetBuffer("tint", new Float32Array(3), 3);
  await scene.whenReadyAsync();
  let matrices = null;

  function build() {
    matrices = work.place(new Float32Array(work.count * 16));
    mesh.thinInstanceSetBuffer("matrix", matrices, 16, !work.moves);
    mesh.thinInstanceSetBuffer("tint", work.linearColors, 3, true);
    mesh.material.freeze();
    scene.freezeActiveMeshes();
  }

  return (t) => {
    if (!matrices) build();
    if (work.moves) {
      const ids = work.move(matrices, t);
      if (!ids || options.whole) mesh.thinInstanceBufferUpdated("matrix");
      else for (const id of ids) mesh.thinInstancePartialBufferUpdate("matrix", 1, id);
    }
    const view = work.view(t);
    camera.position.fromArray(view.eye);
    camera.setTarget(target.fromArray(view.target));
    engine.beginFrame();
    scene.render();
    engine.endFrame();
  };
}
