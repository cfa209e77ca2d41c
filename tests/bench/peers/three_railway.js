// The railway on three.js InstancedMesh: flat typed arrays, and nothing allocated per frame.
// InstancedMesh cannot sort its instances, so the glass is not sorted here, as it is in manymesh.
import * as THREE from "three";
import { createStage, geometryOf, srgb } from "./three_stage.js";
import { spec } from "./workload.js";

const data = await (await fetch("./railway.json")).json();
const TRAINS = data.start_metres.length;
const SLOTS = data.slots.length;

class Track {
  constructor(pieces) {
    let x = 0, y = 0, z = 0, heading = 0, from = 0;
    this.pieces = pieces.map(([length, curvature, rise]) => {
      const sin = Math.sin(heading), cos = Math.cos(heading);
      const piece = { x, y, z, heading, sin, cos, curvature, gradient: rise / length, from, to: from + length };
      const turn = curvature * length;
      const chord = turn ? (2 * Math.sin(turn / 2)) / curvature : length;
      x += chord * Math.sin(heading + turn / 2);
      z += chord * Math.cos(heading + turn / 2);
      [y, heading, from] = [y + rise, heading + turn, from + length];
      return piece;
    });
    this.length = from;
    this.lastPiece = new Int32Array(TRAINS * SLOTS * 4); // A point seldom changes its piece.
  }

  locate(point, distance, out, at) {
    const metres = distance - Math.floor(distance / this.length) * this.length;
    let index = this.lastPiece[point], piece = this.pieces[index];
    while (metres < piece.from || metres > piece.to) {
      index = this.lastPiece[point] = (index + 1) % this.pieces.length;
      piece = this.pieces[index];
    }
    const along = metres - piece.from;
    out[at + 1] = piece.y + piece.gradient * along;
    if (piece.curvature) {
      const heading = piece.heading + piece.curvature * along;
      out[at] = piece.x + (piece.cos - Math.cos(heading)) / piece.curvature;
      out[at + 2] = piece.z + (Math.sin(heading) - piece.sin) / piece.curvature;
    } else {
      out[at] = piece.x + piece.sin * along;
      out[at + 2] = piece.z + piece.cos * along;
    }
  }
}

// A frame is 12 numbers: left, up, forward and origin. Each car has three: body and two bogies.
const frames = new Float64Array(TRAINS * SLOTS * 36);
const ends = new Float64Array(6);
const distances = new Float64Array(TRAINS);

function face(f, x, y, z) {
  const level = Math.sqrt(x * x + z * z), length = Math.sqrt(x * x + y * y + z * z);
  const leftX = z / level, leftZ = -x / level, pitch = y / length;
  frames[f] = leftX;
  frames[f + 2] = leftZ;
  frames[f + 3] = pitch * leftZ;
  frames[f + 4] = level / length;
  frames[f + 5] = -pitch * leftX;
  frames[f + 6] = x / length;
  frames[f + 7] = pitch;
  frames[f + 8] = z / length;
}

function placeCars(track) {
  for (let slot = 0; slot < SLOTS; slot++) {
    const { behind, reach, bias } = data.slots[slot];
    for (let train = 0; train < TRAINS; train++) {
      const car = slot * TRAINS + train, body = car * 36;
      for (let bogie = 0; bogie < 2; bogie++) {
        const middle = distances[train] - behind[bogie], f = body + 12 + bogie * 12;
        track.locate(car * 4 + bogie * 2, middle + reach[bogie], ends, 0);
        track.locate(car * 4 + bogie * 2 + 1, middle - reach[bogie], ends, 3);
        face(f, ends[0] - ends[3], ends[1] - ends[4], ends[2] - ends[5]);
        for (let k = 0; k < 3; k++) frames[f + 9 + k] = (ends[k] + ends[k + 3]) / 2;
      }
      const a = body + 21, b = body + 33;
      face(body, frames[a] - frames[b], frames[a + 1] - frames[b + 1], frames[a + 2] - frames[b + 2]);
      for (let k = 0; k < 3; k++) {
        frames[body + 9 + k] = (frames[a + k] + frames[b + k]) / 2 + frames[body + 6 + k] * bias;
      }
    }
  }
}

// Per train: a part's travel along x, y and z, and the cosine and sine of its roll about x.
function evaluate([kind, a, b], t, out) {
  for (let train = 0, o = 0; train < TRAINS; train++, o += 5) {
    out[o + 3] = 1;
    if (kind === "door") {
      const value = 0.5 + 0.45 * Math.sin(data.door_phase[train] + t);
      out[o] = Math.min(value / 0.05, 1) * a + (Math.sign(a) * 0.05) / 16;
      out[o + 2] = b * Math.sin((Math.PI / 2) * Math.min(value / 0.75, 1));
    } else if (kind === "wheel") {
      out[o + 3] = Math.cos(distances[train] / a);
      out[o + 4] = Math.sin(distances[train] / a);
    } else if (kind === "bob") {
      out[o + 1] = b * (1 - Math.abs((2 * (distances[train] % a)) / a - 1));
    }
  }
}

function writeMount(out, m, { slot, frame, facing, shift, travel }) {
  const roll = facing * data.slots[slot].facing;
  for (let train = 0, o = 0; train < TRAINS; train++, o += 5, m += 16) {
    const f = (slot * TRAINS + train) * 36 + frame * 12;
    const x = shift[0] + facing * travel[o], y = shift[1] + travel[o + 1], z = shift[2] + facing * travel[o + 2];
    const cos = travel[o + 3], sin = travel[o + 4] * roll;
    for (let k = 0; k < 3; k++) {
      const left = frames[f + k], up = frames[f + 3 + k], forward = frames[f + 6 + k];
      out[m + k] = left * facing;
      out[m + 4 + k] = up * cos + forward * facing * sin;
      out[m + 8 + k] = forward * facing * cos - up * sin;
      out[m + 12 + k] = frames[f + 9 + k] + left * x + up * y + forward * z;
    }
  }
}

async function materialOf(part) {
  const settings = {
    color: srgb(part.color),
    vertexColors: Boolean(part.colors),
    side: part.double_sided ? THREE.DoubleSide : THREE.FrontSide,
    transparent: part.alpha_mode === "blend",
    opacity: part.alpha_mode === "blend" ? part.color[3] : 1,
    forceSinglePass: true,
  };
  if (part.image) {
    settings.map = await new THREE.TextureLoader().loadAsync(`data:image/png;base64,${part.image}`);
    Object.assign(settings.map, {
      flipY: false, colorSpace: THREE.SRGBColorSpace, wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping,
    });
  }
  if (part.light_mode !== "world") {
    // The lamps' light is baked into the vertex colours, but a basic material has no emission.
    const emission = `vec3(${srgb(part.emissive).multiplyScalar(part.emissive_strength).toArray()})`;
    const material = new THREE.MeshBasicMaterial(settings);
    material.customProgramCacheKey = () => emission;
    material.onBeforeCompile = (shader) => {
      shader.fragmentShader = shader.fragmentShader.replace(
        "#include <opaque_fragment>", `outgoingLight += ${emission};\n$&`);
    };
    return material;
  }
  return new THREE.MeshLambertMaterial({
    ...settings, emissive: srgb(part.emissive), emissiveIntensity: part.emissive_strength,
  });
}

export async function start(gl) {
  const view = spec.railway;
  const stage = createStage(gl, view);
  const track = new Track(data.pieces);

  async function addParts(parts, matrices) {
    for (const part of parts) {
      const floats = (name) => new Float32Array(part[name]);
      const indices = new (part.positions.length < 3 * 65535 ? Uint16Array : Uint32Array)(part.indices);
      const geometry = geometryOf({ positions: floats("positions"), normals: floats("normals"), indices });
      if (part.uvs) geometry.setAttribute("uv", new THREE.BufferAttribute(floats("uvs"), 2));
      if (part.colors) geometry.setAttribute("color", new THREE.BufferAttribute(floats("colors"), 3));
      const mesh = stage.add(new THREE.InstancedMesh(geometry, await materialOf(part), 0));
      Object.assign(mesh, { count: matrices.count, instanceMatrix: matrices, frustumCulled: false });
      mesh.boundingSphere = new THREE.Sphere();
      if (part.livery) {
        const colors = Float32Array.from({ length: mesh.count * 3 }, (_, i) => data.liveries[i % (TRAINS * 3)]);
        mesh.instanceColor = new THREE.InstancedBufferAttribute(colors, 3);
      }
    }
  }

  for (const { parts, matrices } of data.lineside) {
    await addParts(parts, new THREE.InstancedBufferAttribute(new Float32Array(matrices), 16));
  }
  const motions = new Map();
  for (const rig of data.rigs) {
    const array = Float32Array.from({ length: rig.mounts.length * TRAINS * 16 }, (_, i) => i % 16 === 15);
    rig.matrices = new THREE.InstancedBufferAttribute(array, 16).setUsage(THREE.DynamicDrawUsage);
    await addParts(rig.parts, rig.matrices);
    for (const mount of rig.mounts) {
      const key = mount.motion.join();
      if (!motions.has(key)) motions.set(key, [mount.motion, new Float64Array(TRAINS * 5)]);
      mount.travel = motions.get(key)[1];
    }
  }

  return (t) => {
    for (let train = 0; train < TRAINS; train++) {
      distances[train] = data.start_metres[train] + data.metres_per_second[train] * t;
    }
    placeCars(track);
    for (const [motion, travel] of motions.values()) evaluate(motion, t, travel);
    for (const { mounts, matrices } of data.rigs) {
      for (let i = 0; i < mounts.length; i++) writeMount(matrices.array, i * TRAINS * 16, mounts[i]);
      matrices.needsUpdate = true;
    }
    const [radius, height] = view.eye, turn = view.first_turn_rad + t * view.turn_rad_per_second;
    stage.render({ eye: [Math.sin(turn) * radius, height, Math.cos(turn) * radius], target: view.target });
  };
}
