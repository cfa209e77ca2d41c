"""A simulator's model brings its floor. A fleet shares that, where each robot would bring its own.

Thousands of floors in one place would flicker, fill the screen as many times, and make each robot
count as huge for culling, levels of detail and the first view.
"""

import numpy as np

from manymesh.model.model import Model, Part
from manymesh.model.transform import Array

_LEAST_ROBOTS_ACROSS = 12  # A smaller plane is each robot's own, as a table is.


def without_floor(robot: Model) -> tuple[Model, Model | None]:
    """The robot, and the floor if it had one."""
    planes = [part for part in robot.parts if _is_level_plane(part) and part.group == "world"]
    rest = [part for part in robot.parts if part not in planes]
    least_side = _LEAST_ROBOTS_ACROSS * np.ptp(Model(rest).bounds, axis=0).max()
    floors = [part for part in planes if np.ptp(part.bounds, axis=0)[:2].min() >= least_side]
    if not (floors and rest):
        return robot, None
    own = [part for part in robot.parts if part not in floors]
    return Model(own, robot.name, robot.problems, robot.rig), Model(floors, f"{robot.name} floor")


def floor_matrices(floor: Model, world_from_robots: Array) -> Array:
    """Those of tiles that lie edge to edge under all the robots, turned as the first one is."""
    first, (low, high) = world_from_robots[0], floor.bounds
    places = (world_from_robots[:, :3, 3] - first[:3, 3]) @ np.linalg.pinv(first[:3, :3]).T
    middle = (places.min(axis=0) + places.max(axis=0)) * (0.5, 0.5, 0)
    steps = (high - low)[[0, 1, 0]] * (1, 1, 1e-4)  # Robots at another height get other tiles.
    around = np.array([(x, y, 0) for x in (-1, 1) for y in (-1, 1)]) / _LEAST_ROBOTS_ACROSS
    tiles = np.unique(np.rint((places - middle)[:, None] / steps + around).reshape(-1, 3), axis=0)
    matrices = np.repeat(first[None], len(tiles), axis=0)
    matrices[:, :3, 3] += (tiles * steps + middle) @ first[:3, :3].T
    return matrices


def _is_level_plane(part: Part) -> bool:
    return len(part.mesh.indices) == 2 and part.bounds[0, 2] == part.bounds[1, 2]
