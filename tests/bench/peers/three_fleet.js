// three.js, with an InstancedMesh for each link. Each link's matrices are written straight from its
// parent's. The loop knows that every joint turns about X or Y, so it mixes just two columns.
import * as THREE from "three";
import { createStage } from "./three_stage.js";
import { spec, uniform } from "./workload.js";

const numbers = (element, tag, name) => element.querySelector(tag).getAttribute(name).split(" ").map(Number);

export async function start(gl, { count }) {
  const { columns, spacing, eye, target, rad_per_second } = spec.fleet;
  const stage = createStage(gl, spec.fleet);
  stage.renderer.sortObjects = false;
  const urdf = new DOMParser().parseFromString(await (await fetch("../scenes/boxes.urdf")).text(), "text/xml");
  const material = new THREE.MeshLambertMaterial();
  const meshes = new Map([...urdf.querySelectorAll("link")].map((link) => {
    const box = new THREE.BoxGeometry(...numbers(link, "box", "size")).translate(...numbers(link, "origin", "xyz"));
    const mesh = stage.add(new THREE.InstancedMesh(box, material, count));
    mesh.frustumCulled = false;
    return [link.getAttribute("name"), mesh];
  }));
  const matricesOf = (joint, end) => meshes.get(joint.querySelector(end).getAttribute("link")).instanceMatrix;
  const joints = [...urdf.querySelectorAll("joint")].map((joint) => ({
    parent: matricesOf(joint, "parent").array,
    child: matricesOf(joint, "child").setUsage(THREE.DynamicDrawUsage),
    origin: numbers(joint, "origin", "xyz"),
    axis: numbers(joint, "axis", "xyz").indexOf(1),
  }));
  const root = new THREE.Matrix4().makeRotationX(-Math.PI / 2);
  for (let i = 0; i < count; i++) {
    root.setPosition(((i % columns) - columns / 2) * spacing, 0, (Math.floor(i / columns) - columns / 2) * spacing);
    meshes.get("body").setMatrixAt(i, root);
  }
  const width = joints.length;
  const home = uniform(count, 1, -0.6, 0.6, width), sway = uniform(count, 2, -0.6, 0.6, width);

  function pose({ parent, child, origin: [x, y, z], axis }, joint, reach) {
    const own = child.array, a = 4 * axis, b = 4 * ((axis + 1) % 3), c = 4 * ((axis + 2) % 3);
    for (let m = 0, q = joint; m < count * 16; m += 16, q += width) {
      const angle = home[q] + sway[q] * reach, sin = Math.sin(angle), cos = Math.cos(angle);
      for (let k = m; k < m + 3; k++) {
        own[k + a] = parent[k + a];
        own[k + b] = parent[k + b] * cos + parent[k + c] * sin;
        own[k + c] = parent[k + c] * cos - parent[k + b] * sin;
        own[k + 12] = parent[k] * x + parent[k + 4] * y + parent[k + 8] * z + parent[k + 12];
      }
    }
    child.needsUpdate = true;
  }

  return (t) => {
    const reach = Math.sin(t * rad_per_second);
    joints.forEach((joint, number) => pose(joint, number, reach));
    stage.render({ eye, target });
  };
}
