"""Turns a fleet's cars into a few draws, once, so that a frame only does arithmetic.

Every (mesh, material) ends up in exactly one draw, whichever cars, parts and bogies use it, and
those that are used in the same way share a draw and its payload. A copy's matrix is

    world_from_frame @ before @ motion @ after

where `after` becomes the Part's placements, which cost nothing per frame, if all uses agree on it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from manymesh.model.material import Material
from manymesh.model.model import Mesh, Model, Part
from manymesh.rail.car import Car, CarPart, Stage
from manymesh.rail.checks import Floats, Indices
from manymesh.rail.conditions import Condition, Gate, Gates
from manymesh.rail.doors import Door
from manymesh.rail.frames import Local, local_from
from manymesh.rail.motion import Keyframes, Motion, Wheel

_IDENTITY = np.eye(4)[None].tobytes()
_MAX_RUNS = 8
_LEFT, _RIGHT, _EITHER_SIDE = range(3)


class _Use(NamedTuple):
    """Copies of a mesh on one kind of car. Matrices are bytes, so that uses can be compared."""

    car: Car
    block: int  # Body, first bogie or second bogie.
    gate: Gate
    motion: Motion | None
    variant: int  # A door's side of the train; or 1 for a wheel that faces backwards.
    livery: bool
    before: bytes
    after: bytes


@dataclass
class Feed:
    """The instances of a draw that share a motion. Arrays have one entry per instance."""

    frames: Indices
    runs: list[slice] | None  # The same, where a few slices say it.
    before: Local
    motion: Motion | None
    motion_index: Indices  # Into a table shaped (variants, trains).
    after: Local
    condition_index: Indices | None  # Into a table shaped (gates, trains).
    cars: Indices
    color_index: Indices  # A train, or one past the last for parts without livery.


@dataclass
class FleetModel:
    name: str
    model: Model
    feeds: list[Feed]
    livery: bool
    conditions: str


@dataclass
class Plan:
    draws: list[FleetModel] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)  # Name -> what is wrong.
    unplaced: dict[str, str] = field(default_factory=dict)
    gates: Gates = field(default_factory=Gates)


def _matrices(packed: bytes) -> Floats:
    return np.frombuffer(packed).reshape(-1, 4, 4)


def _packed(matrices: Floats) -> bytes:
    """Rounded, sorted and without negative zeros, so that equal sets give equal bytes."""
    return b"".join(sorted(each.tobytes() for each in matrices.reshape(-1, 4, 4).round(9) + 0.0))


def _translation(offset: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def _door_side(copy: Floats, bounds: Floats) -> int:
    """The side of its car on which one copy of a door lies."""
    middle = bounds.mean(axis=0)
    x = copy[0, :3] @ middle + copy[0, 3]
    if abs(x) <= np.abs(copy[0, :3]) @ (bounds[1] - middle):
        return _EITHER_SIDE
    return _LEFT if x > 0 else _RIGHT


def _split_at_motion(
    part: CarPart, bounds: Floats, faces_back: bool
) -> Iterator[tuple[int, Floats, Floats]]:
    """(variant, before, after) that together cover the part's copies."""
    motion, copies, middle = part.motion, part.car_from_part, bounds.mean(axis=0)
    if motion is None:
        yield 0, np.eye(4), copies
    elif isinstance(motion, Door):
        # Shifts commute, so the leaves that face one way on one side can share a matrix.
        leaves: dict[tuple[int, bytes], list[Floats]] = {}
        for copy in copies:
            side = _door_side(copy, bounds)
            if faces_back and side != _EITHER_SIDE:
                side = 1 - side
            turn = copy.copy()
            if np.linalg.det(turn) != 0:
                turn[:3, 3] = 0
            after = _translation(np.linalg.pinv(turn[:3, :3]) @ (copy - turn)[:3, 3])
            leaves.setdefault((side, _packed(turn)), []).append(after)
        for (side, before), afters in leaves.items():
            yield side, _matrices(before), np.array(afters)
    else:
        pivot = middle if motion.pivot is None else np.asarray(motion.pivot)
        for copy in copies:
            variant = int(isinstance(motion, Wheel) and (copy[2, 2] < 0) != faces_back)
            yield variant, copy @ _translation(pivot), _translation(-pivot)[None]


def _faces_back(car: Car, block: int) -> bool:
    assert car.bogies is not None
    return car.is_turned != (block == 0 and car.bogies[0] > car.bogies[1])


def _parts_by_block(car: Car) -> Iterator[tuple[int, CarPart]]:
    assert car.bogies is not None
    second = car.bogie_parts if car.bogie2_parts is None else car.bogie2_parts
    blocks = (car.parts, car.bogie_parts, second if car.bogies[0] != car.bogies[1] else ())
    return ((block, part) for block, parts in enumerate(blocks) for part in parts)


def _uses(car: Car, plan: Plan, colored: bool) -> Iterator[tuple[Part, Material, _Use]]:
    for block, part in _parts_by_block(car):
        assert part.groups is not None and isinstance(part.condition, Condition)
        found: list[Part] = []
        for group in part.groups:
            if group not in part.model.groups:
                known = ", ".join(part.model.groups)
                detail = f"{part.model.name} has no group {group!r}; it has {known:.200}"
                plan.missing[f"{car.name}/{group}"] = detail
            elif not len(part.car_from_part):
                plan.unplaced[f"{car.name}/{group}"] = "the part has no placements"
            else:
                found += part.model.groups[group].parts
        if not found:
            continue
        gate = Gate(part.condition, part.timing).on_car(car.is_turned)
        bounds = Model(found).bounds if part.motion else np.zeros((2, 3))
        splits = list(_split_at_motion(part, bounds, _faces_back(car, block)))
        base = _Use(car, block, gate, None, 0, part.livery and colored, _IDENTITY, b"")
        for source in found:
            material = part.material or source.material
            if isinstance(part.stage, Stage):
                material = part.stage.apply(material)
            for variant, before, after in splits:
                nested = after if source.placements is None else after[:, None] @ source.placements
                use = base._replace(motion=part.motion, variant=variant, before=_packed(before))
                yield source, material, use._replace(after=_packed(nested))


def _runs(frames: Indices) -> list[slice] | None:
    starts = np.append(0, np.flatnonzero(np.diff(frames) != 1) + 1)
    if len(starts) > _MAX_RUNS:
        return None
    lasts = np.append(starts[1:], len(frames)) - 1
    return [slice(int(a), int(b) + 1) for a, b in zip(frames[starts], frames[lasts], strict=True)]


def _feed(
    uses: list[_Use], cars_of: dict[Car, list[int]], train_of_car: Indices, gates: Gates
) -> Feed:
    car_count, train_count = len(train_of_car), int(train_of_car[-1]) + 1
    copies = [(use, after) for use in uses for after in _matrices(use.after)]
    counts = [len(cars_of[use.car]) for use, _ in copies]
    # The nth copy on every car comes before any car's next one, which keeps frames in runs.
    seen: dict[tuple[Car, int], int] = {}
    ranks = []
    for use, _ in copies:
        ranks.append(seen.get((use.car, use.block), 0))
        seen[use.car, use.block] = ranks[-1] + 1
    copy = np.repeat(np.arange(len(copies)), counts)
    cars = np.concatenate([np.array(cars_of[use.car], np.intp) for use, _ in copies])
    frames = cars + np.array([use.block for use, _ in copies], np.intp)[copy] * car_count
    order = np.lexsort((frames, np.array(ranks)[copy]))
    copy, cars, frames = copy[order], cars[order], frames[order]
    trains = train_of_car[cars]
    condition, variant, livery = np.array(
        [(gates.row(use.gate), use.variant, use.livery) for use, _ in copies],
        np.intp,
    )[copy].T
    return Feed(
        frames=frames,
        runs=_runs(frames),
        before=local_from(np.concatenate([_matrices(use.before) for use, _ in copies])[copy]),
        motion=uses[0].motion,
        motion_index=variant * train_count + trains,
        after=local_from(np.array([after for _, after in copies])[copy]),
        condition_index=condition * train_count + trains if condition.any() else None,
        cars=cars,
        color_index=np.where(livery, trains, train_count).astype(np.intp),
    )


def _joined(uses: list[_Use]) -> list[_Use]:
    """Uses that differ only in `after` become one."""
    afters: dict[_Use, bytes] = {}
    for use in uses:
        key = use._replace(after=b"")
        afters[key] = afters.get(key, b"") + use.after
    return [use._replace(after=_packed(_matrices(after))) for use, after in afters.items()]


def _common_placements(uses: list[_Use]) -> tuple[list[_Use], Floats | None]:
    """Moves `after` into placements if it is one pattern, however each use shifts that."""
    afters = [_matrices(use.after) for use in uses]
    corners = [after[:, :3, 3].min(axis=0) for after in afters]
    shifts = [_translation(corner - corners[0]) for corner in corners]
    patterns = {
        _packed(np.linalg.inv(shift) @ after) for shift, after in zip(shifts, afters, strict=True)
    }
    if len(patterns) > 1:
        return uses, None
    shifted = [use._replace(after=_packed(shift)) for use, shift in zip(uses, shifts, strict=True)]
    return shifted, None if uses[0].after == _IDENTITY else afters[0]


def prepare(cars: Sequence[Car], train_of_car: Indices, colored: bool) -> Plan:
    plan = Plan()
    cars_of: dict[Car, list[int]] = {}
    for index, car in enumerate(cars):
        cars_of.setdefault(car, []).append(index)

    pairs: dict[tuple[Mesh, Material], tuple[str, list[_Use]]] = {}
    # The commonest car comes first, and so is the one whose copies need no shift.
    for car in sorted(cars_of, key=lambda each: -len(cars_of[each])):
        for source, material, use in _uses(car, plan, colored):
            pairs.setdefault((source.mesh, material), (source.group, []))[1].append(use)

    sharing: dict[tuple[_Use, ...], list[Part]] = {}
    for (mesh, material), (group, uses) in pairs.items():
        uses, placements = _common_placements(_joined(uses))
        sharing.setdefault(tuple(uses), []).append(Part(mesh, material, group, placements))

    for shared, parts in sharing.items():
        by_motion: dict[Door | Wheel | Keyframes | None, list[_Use]] = {}
        for use in shared:
            by_motion.setdefault(use.motion, []).append(use)
        name = " + ".join(dict.fromkeys(use.car.name for use in shared))
        plan.draws.append(
            FleetModel(
                name=name,
                model=Model(parts, name),
                feeds=[
                    _feed(uses, cars_of, train_of_car, plan.gates) for uses in by_motion.values()
                ],
                livery=any(use.livery for use in shared),
                conditions=" or ".join(dict.fromkeys(str(use.gate) for use in shared)),
            )
        )
    return plan
