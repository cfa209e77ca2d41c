// Draws a glTF file in three.js as material_stage.py's `lit` would, and returns its RGBA in base64.
async ({ url, panorama, sun, eye, target, fov }) => {
  const THREE = await import("three");
  const { GLTFLoader } = await import("./examples/jsm/loaders/GLTFLoader.js");
  const { scene: model } = await new GLTFLoader().loadAsync(url);
  if (!window.three) {
    const halves = new Uint16Array(await (await fetch(panorama)).arrayBuffer());
    const rows = Math.sqrt(halves.length / 8);
    const environment = new THREE.DataTexture(halves, 2 * rows, rows, THREE.RGBAFormat, THREE.HalfFloatType);
    environment.minFilter = environment.magFilter = THREE.LinearFilter;
    environment.mapping = THREE.EquirectangularReflectionMapping;
    environment.needsUpdate = true;
    window.three = { environment, renderer: new THREE.WebGLRenderer() };
  }
  const { environment, renderer } = window.three;
  // Without tangents, three.js tilts less along whichever of u and v is stretched. glTF does not.
  model.traverse(({ material, geometry }) => {
    if (material?.normalMap && !geometry.attributes.tangent) geometry.computeTangents();
  });
  const light = new THREE.DirectionalLight("white", sun * Math.PI);
  light.position.set(0.45, 0.8, 0.55);
  const scene = Object.assign(new THREE.Scene(), { environment }).add(model, light);
  const camera = new THREE.PerspectiveCamera(fov, 320 / 180, 0.1, 100);
  camera.position.fromArray(eye);
  camera.lookAt(...target);
  renderer.toneMapping = THREE.NeutralToneMapping;
  renderer.setSize(320, 180);
  renderer.render(scene, camera);
  const [gl, rgba] = [renderer.getContext(), new Uint8Array(320 * 180 * 4)];
  gl.readPixels(0, 0, 320, 180, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
  return rgba.toBase64();
}
