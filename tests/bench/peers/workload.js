// The peers' side of every cube workload. scenes/cubes_workload.py makes the same numbers.
// Matrices are written straight into the engine's own Float32Array, which is the fastest way
// in all three engines: no Object3D, no Matrix4, and nothing allocated per frame.

export const spec = await (await fetch("../scenes/workloads.json")).json();

export const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);

function hash(index, stream) {
  let x = (index + Math.imul(stream, 0x9e3779b9)) | 0;
  x = Math.imul(x ^ (x >>> 15), 0x85ebca6b);
  x = Math.imul(x ^ (x >>> 15), 0xc2b2ae35);
  return (x ^ (x >>> 16)) >>> 0;
}

export function uniform(count, stream, low, high, width = 1) {
  const values = new Float32Array(count * width);
  const [lows, highs] = [low, high].map((end) => (end.length ? end : Array(width).fill(end)));
  for (let i = 0; i < values.length; i++) {
    const axis = i % width;
    values[i] = lows[axis] + (hash(i, stream) / 2 ** 32) * (highs[axis] - lows[axis]);
  }
  return values;
}

function unitVectors(count, stream) {
  const vectors = uniform(count, stream, -1, 1, 3);
  for (let i = 0; i < vectors.length; i += 3) {
    const length = Math.hypot(vectors[i], vectors[i + 1], vectors[i + 2]);
    for (let k = 0; k < 3; k++) vectors[i + k] /= length;
  }
  return vectors;
}

function box(size = [1, 1, 1]) {
  const positions = [], normals = [], indices = [];
  const roll = (xyz, by) => xyz.map((_, k) => xyz[(k + 3 - by) % 3]);
  for (let axis = 0; axis < 3; axis++) {
    for (const sign of [1, -1]) {
      indices.push(...[0, 1, 2, 0, 2, 3].map((corner) => corner + positions.length / 3));
      for (const [u, v] of [[-1, -1], [1, -1], [1, 1], [-1, 1]]) {
        positions.push(...roll([sign, u * sign, v], axis).map((x, k) => (x * size[k]) / 2));
        normals.push(...roll([sign, 0, 0], axis));
      }
    }
  }
  return {
    positions: new Float32Array(positions),
    normals: new Float32Array(normals),
    indices: new Uint16Array(indices),
  };
}

// Where only the main thread's time counts, a lighter mesh gives more frames to take a median of.
function tetrahedron() {
  const corners = [[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]];
  const faces = [[1, 3, 2], [0, 2, 3], [0, 3, 1], [0, 1, 2]];
  return {
    positions: new Float32Array(faces.flat().flatMap((corner) => corners[corner].map((x) => x / 2))),
    normals: new Float32Array(faces.flatMap((face, i) => face.flatMap(() => corners[i].map((x) => -x / Math.sqrt(3))))),
    indices: Uint16Array.from({ length: 12 }, (_, i) => i),
  };
}

export class Workload {
  constructor({ work = "still", count, layout = "cloud", turning = true }) {
    Object.assign(this, { work, count, turning, layout: spec.layouts[layout] });
    const { extent, extent_count = count, scale } = this.layout;
    const spread = Math.sqrt(count / extent_count);
    const half = [(extent[0] * spread) / 2, extent[1] / 2, (extent[2] * spread) / 2];
    this.home = uniform(count, 1, half.map((x) => -x), half, 3);
    if (layout === "block") {
      const side = Math.round(Math.cbrt(count));
      const along = (i) => Math.floor(i / 3 / side ** (2 - (i % 3))) % side;
      this.home = this.home.map((_, i) => (along(i) + 0.5) * scale[0] - half[i % 3]);
    }
    // Given in the space that the engines store, so that building converts nothing.
    this.linearColors = uniform(count, 2, 0.25, 1, 3).map(linear);
    this.scales = uniform(count, 3, ...scale);
    if (layout === "plain") {
      this.rotations = new Float32Array(count * 4);
      uniform(count, 4, 0, Math.PI).forEach((halfYaw, i) => {
        this.rotations[i * 4 + 1] = Math.sin(halfYaw);
        this.rotations[i * 4 + 3] = Math.cos(halfYaw);
      });
    }
    this.moves = ["sparse", "translate", "dynamic"].includes(work);
    if (this.moves) this.sway = uniform(count, 5, -3, 3, 3);
    if (work === "sparse") {
      this.movers = Uint32Array.from({ length: count }, (_, i) => i);
      this.movers.sort((a, b) => hash(a, 6) - hash(b, 6));
    }
    if (work === "dynamic") {
      this.axes = unitVectors(count, 7);
      this.halfSpins = uniform(count, 8, 0.25, 1.5);
    }
    this.meshes = [this.moves ? tetrahedron() : box()];
    if (work === "distinct" || work === "batched") {
      const sizes = uniform(spec.distinct_meshes, 9, 1, 4, 3);
      this.meshes = Array.from({ length: spec.distinct_meshes }, (_, i) => box(sizes.subarray(i * 3)));
    }
  }

  view(t) {
    const turn = this.turning ? t * spec.turn_rad_per_second : 0;
    const around = ([radius, height]) => [Math.sin(turn) * radius, height, Math.cos(turn) * radius];
    return { eye: around(this.layout.eye), target: around(this.layout.target) };
  }

  // Fills zeroed, column-major matrices.
  place(matrices) {
    const { count, home, scales, rotations } = this;
    for (let i = 0; i < count; i++) {
      const m = i * 16, q = i * 4;
      if (rotations) {
        writeBasis(matrices, m, rotations[q], rotations[q + 1], rotations[q + 2], rotations[q + 3], scales[i]);
      } else {
        matrices[m] = matrices[m + 5] = matrices[m + 10] = scales[i];
      }
      matrices[m + 12] = home[i * 3];
      matrices[m + 13] = home[i * 3 + 1];
      matrices[m + 14] = home[i * 3 + 2];
      matrices[m + 15] = 1;
    }
    return matrices;
  }

  rgbaColors(colors = new Float32Array(this.count * 4)) {
    const { count, linearColors } = this;
    for (let i = 0; i < count; i++) {
      colors[i * 4] = linearColors[i * 3];
      colors[i * 4 + 1] = linearColors[i * 3 + 1];
      colors[i * 4 + 2] = linearColors[i * 3 + 2];
      colors[i * 4 + 3] = 1;
    }
    return colors;
  }

  // Applies this frame's motion. Returns the indices that changed, or null if all did.
  move(matrices, t) {
    return this[this.work](matrices, t) ?? null;
  }

  sparse(matrices, t) {
    const { home, sway } = this;
    const first = (Math.round(t * 60) * spec.sparse_moving) % this.count;
    const ids = this.movers.subarray(first, first + spec.sparse_moving);
    const reach = Math.sin(t);
    for (let k = 0; k < ids.length; k++) {
      const m = ids[k] * 16, p = ids[k] * 3;
      matrices[m + 12] = home[p] + sway[p] * reach;
      matrices[m + 13] = home[p + 1] + sway[p + 1] * reach;
      matrices[m + 14] = home[p + 2] + sway[p + 2] * reach;
    }
    return ids;
  }

  translate(matrices, t) {
    const { count, home, sway } = this;
    const reach = Math.sin(t);
    for (let m = 0, p = 0; m < count * 16; m += 16, p += 3) {
      matrices[m + 12] = home[p] + sway[p] * reach;
      matrices[m + 13] = home[p + 1] + sway[p + 1] * reach;
      matrices[m + 14] = home[p + 2] + sway[p + 2] * reach;
    }
  }

  dynamic(matrices, t) {
    const { count, home, sway, axes, halfSpins, scales } = this;
    const reach = Math.sin(t);
    for (let i = 0; i < count; i++) {
      const m = i * 16, p = i * 3, angle = halfSpins[i] * t, sine = Math.sin(angle);
      writeBasis(matrices, m, axes[p] * sine, axes[p + 1] * sine, axes[p + 2] * sine, Math.cos(angle), scales[i]);
      matrices[m + 12] = home[p] + sway[p] * reach;
      matrices[m + 13] = home[p + 1] + sway[p + 1] * reach;
      matrices[m + 14] = home[p + 2] + sway[p + 2] * reach;
    }
  }
}

function writeBasis(out, m, x, y, z, w, scale) {
  const twice = 2 * scale;
  out[m] = scale - twice * (y * y + z * z);
  out[m + 1] = twice * (x * y + w * z);
  out[m + 2] = twice * (x * z - w * y);
  out[m + 4] = twice * (x * y - w * z);
  out[m + 5] = scale - twice * (x * x + z * z);
  out[m + 6] = twice * (y * z + w * x);
  out[m + 8] = twice * (x * z + w * y);
  out[m + 9] = twice * (y * z - w * x);
  out[m + 10] = scale - twice * (x * x + y * y);
}
