// A plain loop that projects each point and tests it against a polygon. It draws nothing.
import { Workload, spec } from "./workload.js";

const minus = (a, b) => a.map((each, axis) => each - b[axis]);
const unit = (a) => a.map((each) => each / Math.hypot(...a));
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];

export function start(gl, options) {
  const work = new Workload(options);
  const { home, count } = work;
  const { eye, target } = work.view(0);
  const forward = unit(minus(target, eye));
  const right = unit(cross(forward, [0, 1, 0]));
  const [[ex, ey, ez], [fx, fy, fz], [rx, ry, rz], [ux, uy, uz]] = [eye, forward, right, cross(right, forward)];
  const [middleX, middleY] = options.size.map((px) => px / 2);
  const focalPx = middleY / Math.tan((spec.fov_degrees * Math.PI) / 360);
  const selected = new Uint8Array(count);

  window.peer.select = (polygon) => {
    const [xs, ys] = [0, 1].map((axis) => Float64Array.from(polygon, (corner) => corner[axis]));
    // A point outside the polygon's box needs no edge.
    const [left, top, farRight, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
    let total = 0;
    for (let i = 0; i < count; i++) {
      const dx = home[3 * i] - ex, dy = home[3 * i + 1] - ey, dz = home[3 * i + 2] - ez;
      const scale = focalPx / (dx * fx + dy * fy + dz * fz);
      const x = middleX + (dx * rx + dy * ry + dz * rz) * scale;
      const y = middleY - (dx * ux + dy * uy + dz * uz) * scale;
      let inside = 0;
      if (scale > 0 && x >= left && x <= farRight && y >= top && y <= bottom) {
        for (let a = 0, b = xs.length - 1; a < xs.length; b = a++) {
          if (ys[a] > y !== ys[b] > y && x < xs[a] + ((y - ys[a]) * (xs[b] - xs[a])) / (ys[b] - ys[a])) inside ^= 1;
        }
      }
      total += selected[i] = inside;
    }
    return total;
  };
  return () => {};
}
