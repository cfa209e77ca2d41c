"""Links two parsed shaders, with the checks that a browser makes."""

from dataclasses import dataclass, field, replace
from typing import Any

from manymesh.gl import constants as C
from manymesh.testing.mock.glsl import Interface, Variable, flatten, std140


class LinkError(Exception):
    """Its text is the program's info log."""


@dataclass
class Block:
    name: str
    members: list[tuple[Variable, int]]  # With byte offsets.
    size: int
    binding: int = 0


@dataclass
class Linked:
    """What a program uses. Inputs and plain uniforms that `main` cannot reach are inactive."""

    attributes: dict[str, Variable] = field(default_factory=dict)
    uniforms: dict[str, Variable] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    outputs: dict[int, Variable] = field(default_factory=dict)
    columns: list[tuple[int, Variable]] = field(default_factory=list)  # Each location that is read.
    samplers: list[Variable] = field(default_factory=list)


def link(
    vertex: Interface, fragment: Interface, locations: dict[str, int], limits: dict[int, Any]
) -> Linked:
    _match_varyings(vertex, fragment, limits[C.MAX_VARYING_VECTORS])
    linked = Linked(_place_attributes(vertex, locations, limits[C.MAX_VERTEX_ATTRIBS]))
    linked.columns = [
        ((each.location or 0) + column, each)
        for each in linked.attributes.values()
        for column in range(each.type.columns)
    ]
    declared: dict[str, object] = {}
    for stage, limit in (
        (vertex, C.MAX_VERTEX_UNIFORM_VECTORS),
        (fragment, C.MAX_FRAGMENT_UNIFORM_VECTORS),
    ):
        active: list[Variable] = []
        for uniform in stage.uniforms:
            if uniform.name in stage.used:
                if declared.setdefault(uniform.name, uniform) != uniform:
                    raise LinkError(
                        f"Types or precisions of uniform '{uniform.name}' differ between shaders."
                    )
                active += flatten(uniform, stage.structs)
        if _vectors(active) > limits[limit]:
            raise LinkError(f"Active uniforms exceed {C.name_of(limit)} ({limits[limit]}).")
        linked.uniforms |= {each.name: each for each in active}
        for name, members in stage.blocks.items():
            layout = [replace(member, precision="") for member in members]
            if declared.setdefault(name, layout) is layout:
                linked.blocks.append(Block(name, *std140(members, stage.structs)))
            elif declared[name] != layout:
                raise LinkError(f"Members of uniform block '{name}' differ between shaders.")
    for block in linked.blocks:
        if block.size > limits[C.MAX_UNIFORM_BLOCK_SIZE]:
            raise LinkError(f"Uniform block '{block.name}' exceeds MAX_UNIFORM_BLOCK_SIZE.")
    linked.samplers = [each for each in linked.uniforms.values() if each.type.scalar == "sampler"]
    linked.outputs = {
        (each.location or 0) + index: each
        for each in fragment.outputs
        for index in range(each.count)
    }
    return linked


def _vectors(variables: list[Variable]) -> float:
    """Rows of four floats, where scalars and vec2s share rows."""
    return sum(
        each.count * (each.type.columns if each.type.rows > 2 else each.type.rows / 4)
        for each in variables
        if each.type.scalar != "sampler"
    )


def _match_varyings(vertex: Interface, fragment: Interface, limit: int) -> None:
    outputs = {each.name: each for each in vertex.outputs}
    for varying in fragment.inputs:
        output = outputs.get(varying.name)
        if output is None:
            if varying.name in fragment.mentioned:
                raise LinkError(
                    f"Fragment varying {varying.name} does not match any vertex varying"
                )
        elif replace(output, precision="") != replace(varying, precision=""):
            raise LinkError(f"Types or interpolation of varying '{varying.name}' differ.")
    used = [each for each in fragment.inputs if each.name in fragment.used]
    if _vectors([part for each in used for part in flatten(each, fragment.structs)]) > limit:
        raise LinkError(f"Varyings exceed MAX_VARYING_VECTORS ({limit}).")


def _place_attributes(vertex: Interface, bound: dict[str, int], limit: int) -> dict[str, Variable]:
    wanted = [
        replace(each, location=bound.get(each.name)) if each.location is None else each
        for each in vertex.inputs
    ]
    owners: dict[int, str] = {}
    placed = {}
    # In GLSL ES 3.00 inactive inputs may not overlap others either.
    for each in sorted(wanted, key=lambda each: each.location is None):
        active, width, first = each.name in vertex.used, each.type.columns, each.location
        if first is None:
            if not active:
                continue
            free = (at for at in range(limit) if not owners.keys() & range(at, at + width))
            first = next(free, limit)
        if first + width > limit:
            raise LinkError(f"Attribute '{each.name}' does not fit MAX_VERTEX_ATTRIBS ({limit}).")
        for location in range(first, first + width):
            if owners.setdefault(location, each.name) != each.name:
                raise LinkError(
                    f"Attribute '{each.name}' aliases '{owners[location]}' at location {location}."
                )
        if active:
            placed[each.name] = replace(each, location=first)
    return placed
