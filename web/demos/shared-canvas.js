// three.js owns the canvas, the context and the camera. manymesh draws as a guest.
import { boot } from "../boot.js";
import { createBridge } from "../bridge.js";

const query = new URLSearchParams(location.search);
const status = document.querySelector("p");

function hostScene(THREE) {
  const scene = new THREE.Scene();
  const knot = new THREE.Mesh(
    new THREE.TorusKnotGeometry(1.5, 0.42, 160, 20),
    new THREE.MeshStandardMaterial({ color: "#ff7a30", roughness: 0.4 }),
  );
  const sun = new THREE.DirectionalLight("#ffffff", 2.5);
  sun.position.set(2, 4, 3);
  scene.add(knot, sun, new THREE.HemisphereLight("#ffffff", "#404050", 1.2));
  return { scene, knot };
}

async function start() {
  const [{ pyodide }, THREE, script] = await Promise.all([
    boot({ onProgress: ({ message }) => (status.textContent = message) }),
    import("../vendor/three/three.module.js"),
    fetch("shared_canvas.py").then((response) => response.text()),
  ]);
  const canvas = document.querySelector("canvas");
  const host = new THREE.WebGLRenderer({ canvas, antialias: true });
  host.setClearColor("#10141c");
  host.autoClear = false;
  const { scene, knot } = hostScene(THREE);
  const camera = new THREE.PerspectiveCamera(40, 1, 1, 50);
  camera.position.set(0, 4, 9);
  camera.lookAt(0, 0, 0);

  pyodide.runPython(script, { filename: "shared_canvas.py" });
  const drawGuest = pyodide.globals.get("join")(createBridge(host.getContext(), pyodide));

  let time = Number(query.get("t")) || 0;
  const painters = {
    three: () => host.render(scene, camera),
    manymesh: () => drawGuest(time, ...camera.position, camera.fov, camera.near, camera.far),
  };
  // With one depth buffer the order makes no difference.
  function draw(order = ["three", "manymesh"]) {
    knot.rotation.y = time * 0.3;
    host.clear();
    for (const name of order) painters[name]();
  }
  function resize() {
    host.setPixelRatio(devicePixelRatio);
    host.setSize(innerWidth, innerHeight, false);
    camera.aspect = canvas.width / canvas.height;
    camera.updateProjectionMatrix();
    draw();
  }
  addEventListener("resize", resize);
  resize();
  if (query.get("paused") !== "1") {
    const startTime = time - performance.now() / 1000;
    host.setAnimationLoop((nowMs) => {
      time = startTime + nowMs / 1000;
      draw();
    });
  }
  status.textContent = "three.js draws the knot, and manymesh the cubes.";
  status.hidden = query.get("ui") === "0";
  window.manymesh.draw = draw;
}

window.manymesh = { ready: start() };
window.manymesh.ready.catch((error) => (status.textContent = error.message));
