"""A URDF's links and joints, to a Model with a rig. visuals.py reads the links' shapes."""

import posixpath
from typing import NamedTuple

import numpy as np

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array
from manymesh.formats.markup import Element, parse_xml
from manymesh.formats.robots.builder import RobotBuilder, several
from manymesh.formats.robots.urdf_values import origin_of, refuse_xacro, values_of
from manymesh.formats.robots.visuals import Visuals
from manymesh.formats.steps import Steps, within
from manymesh.model.model import Model
from manymesh.model.problems import Problem
from manymesh.model.rig import MAX_STEPS, SLIDE, TURN, Joint
from manymesh.model.transform import about_axis

_OF_ONE_VALUE = {"revolute": TURN, "continuous": TURN, "prismatic": SLIDE}
_KINDS = "fixed", *_OF_ONE_VALUE, "planar", "floating", "spherical"


class _Drive(NamedTuple):
    """A joint moves by `gain` times the value of one that can be driven, plus `offset`."""

    joint: int | None
    gain: float = 1.0
    offset: float = 0.0


def read_urdf(files: FileSet, name: str) -> Steps[Model]:
    root = parse_xml(files.read(name), name)
    if root.tag != "robot":
        root.fail("a URDF starts with <robot>")
    refuse_xacro(root)
    links, joints = _by_name(root, "link"), _by_name(root, "joint")
    if not links:
        root.fail("it has no <link>")
    problems: list[Problem] = []
    builder, order = RobotBuilder(name), _from_the_roots(links, joints, problems)
    numbers = {}
    for joint_name, joint in joints.items():
        if values := _values(joint_name, joint):
            numbers[joint_name] = len(builder.joints)
            builder.joints += values
    for link, carrier in order.items():
        if carrier is None:
            builder.add_link(link, None, np.eye(4))
        else:
            _join(builder, link, carrier, _drive(carrier, joints, numbers, problems), problems)
    has_visuals = any(link.all("visual") for link in links.values())
    if not has_visuals:
        has_collisions = any(link.all("collision") for link in links.values())
        shown = "its collision shapes show" if has_collisions else "there is nothing to draw"
        problems.append(Problem("note", name, f"it has no <visual>, so {shown}"))
    visuals = Visuals(files, root, problems)
    for number, (link, element) in enumerate(links.items()):
        for visual in element.all("visual" if has_visuals else "collision"):
            share = number / len(links), (number + 1) / len(links)
            builder.add_shape(link, *(yield from within(visuals.shape(visual), *share)))
    return builder.model(posixpath.basename(name), links, problems)


def _by_name(root: Element, tag: str) -> dict[str, Element]:
    found: dict[str, Element] = {}
    limits.check(root.file, len(root.all(tag)), MAX_STEPS, f"{tag}s")
    for each in root.all(tag):
        if not (name := each.get("name")):
            each.fail("it has no name")
        if found.setdefault(name, each) is not each:
            each.fail(f"the {tag} on line {found[name].line} is called {name!r} too")
    return found


def _end_of(joint: Element, end: str) -> str:
    """The name of its "parent" or its "child"."""
    element = joint.first(end)
    return (element and element.get("link")) or joint.fail(
        f'{joint.get("name")!r} needs a <{end} link="...">'
    )


def _from_the_roots(
    links: dict[str, Element], joints: dict[str, Element], problems: list[Problem]
) -> dict[str, Element | None]:
    """Each link, after its parent, with the joint that carries it."""
    carrier: dict[str, Element] = {}
    children: dict[str, list[str]] = {link: [] for link in links}
    for name, joint in joints.items():
        parent, child = _end_of(joint, "parent"), _end_of(joint, "child")
        for unknown in (link for link in (parent, child) if link not in links):
            joint.fail(f"{name!r} names the link {unknown!r}, which the file does not have")
        if (first := carrier.setdefault(child, joint)) is not joint:
            joint.fail(
                f"{first.get('name')!r} and {name!r} both carry the link {child!r}, which makes a "
                "loop; a URDF has to be a tree"
            )
        children[parent].append(child)
    order = [link for link in links if link not in carrier]
    for stray in order[1:]:
        message = f"line {links[stray].line}: no joint carries {stray!r}, so it stays at the origin"
        problems.append(Problem("warning", links[stray].file, message))
    for link in order:  # It grows meanwhile.
        order += children[link]
    if unreached := links.keys() - order:
        trail = [min(unreached)]
        while (above := _end_of(carrier[trail[-1]], "parent")) not in trail:
            trail.append(above)
        loop = trail[trail.index(above) :][::-1]
        by = ", ".join(repr(carrier[link].get("name")) for link in loop)
        carrier[above].fail(
            f"the links {', '.join(map(repr, loop)):.300} form a loop, by the joints {by:.300}; "
            "a URDF has to be a tree"
        )
    return {link: carrier.get(link) for link in order}


def _values(name: str, joint: Element) -> list[Joint]:
    """Those by which it is driven."""
    if (kind := joint.get("type")) not in _KINDS:
        joint.fail(f"{name!r} has the type {kind!r}; choose from {', '.join(_KINDS)}")
    if kind == "planar":
        return [Joint(f"{name}.{part}") for part in ("x", "y", "angle")]
    if kind == "floating":
        return several(name, "free", (0, 0, 0, 1, 0, 0, 0))
    if kind == "spherical":
        return several(name, "ball", (1, 0, 0, 0))
    if kind == "fixed" or joint.first("mimic"):
        return []
    if kind == "continuous" or not (limit := joint.first("limit")):
        return [Joint(name)]
    ends = (values_of(limit, end, [0], is_finite=False).item() for end in ("lower", "upper"))
    low, high = (end if abs(end) < np.inf else None for end in ends)
    return [Joint(name, low, high)]


def _drive(
    joint: Element, joints: dict[str, Element], numbers: dict[str, int], problems: list[Problem]
) -> _Drive:
    """It follows a chain of mimics to its end."""
    gain, offset, trail = 1.0, 0.0, {joint.get("name"): None}
    while joint.get("type") in _OF_ONE_VALUE and (mimic := joint.first("mimic")):
        offset += gain * values_of(mimic, "offset", [0]).item()
        gain *= values_of(mimic, "multiplier", [1]).item()
        if (leader := mimic.get("joint")) not in joints:
            message = (
                f"{joint.get('name')!r} mimics {leader!r}, which is no joint, so it stays still"
            )
            problems.append(Problem("warning", joint.file, f"line {mimic.line}: {message}"))
            break  # ROS loads such files, so there are some.
        if leader in trail:
            mimic.fail(f"the joints {', '.join(map(repr, trail)):.300} mimic each other in a loop")
        joint, trail[leader] = joints[leader], None
    if not max(abs(gain), abs(offset)) <= limits.COORDINATE:
        joint.fail("those that mimic it would move too far")
    return _Drive(numbers.get(joint.get("name")), gain, offset)


def _join(
    builder: RobotBuilder, link: str, joint: Element, drive: _Drive, problems: list[Problem]
) -> None:
    kind, origin, axis = joint.get("type"), origin_of(joint), np.array([1.0, 0, 0])
    if kind in (*_OF_ONE_VALUE, "planar"):
        axis = _axis_of(joint, problems)
    if _OF_ONE_VALUE.get(kind) == TURN:
        origin = origin @ about_axis(axis, drive.offset)
    else:
        origin[:3, 3] += origin[:3, :3] @ axis * drive.offset
    builder.add_link(link, _end_of(joint, "parent"), origin)
    if drive.joint is None:
        return
    if kind == "floating":
        builder.add_free(link, drive.joint)
    elif kind == "spherical":
        builder.add_ball(link, drive.joint)
    elif kind == "planar":  # For a plane across Z, its two slides are along X and Y.
        across = np.cross(np.eye(3)[(abs(axis).argmax() + 2) % 3], axis)
        builder.add_motion(link, SLIDE, drive.joint, across)
        builder.add_motion(link, SLIDE, drive.joint + 1, np.cross(axis, across))
        builder.add_motion(link, TURN, drive.joint + 2, axis)
    else:
        builder.add_motion(link, _OF_ONE_VALUE[kind], drive.joint, axis, gain=drive.gain)


def _axis_of(joint: Element, problems: list[Problem]) -> Array:
    axis = values_of(joint.first("axis"), "xyz", [1, 0, 0])
    if length := float(np.linalg.norm(axis)):
        return axis / length
    message = f"line {joint.line}: the axis of {joint.get('name')!r} is zero, so X is taken"
    problems.append(Problem("warning", joint.file, message))
    return np.array([1.0, 0, 0])
