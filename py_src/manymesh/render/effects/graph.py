"""The frame graph: passes declare what they use, and their order and storage follow. No GL."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from manymesh.gpu.target_spec import TargetSpec, Usage

Execute = TypeVar("Execute", bound=Callable[[Any], None])


class GraphError(ValueError):
    """A pass declared or used something that the graph cannot honour."""


class Resource:
    """A target as the graph sees it. An imported one has no spec, and outlives the frame."""

    def __init__(self, graph: "FrameGraph", name: str, spec: TargetSpec | None) -> None:
        if name in graph.resources:
            raise GraphError(f"there is already a target called {name!r}; choose another name")
        graph.resources[name] = self
        self.graph, self.name, self.spec = graph, name, spec
        self.optional = False
        self.kept = False  # Its contents must last into the next frame, so it shares no storage.
        self.writers: list[Pass | None] = []  # Who made each version; None for an import.
        self.readers: list[list[Pass]] = []

    def add_version(self, writer: "Pass | None") -> "Handle":
        self.writers.append(writer)
        self.readers.append([])
        return Handle(self, len(self.writers) - 1)


class Handle(NamedTuple):
    """The contents of a resource between two writes."""

    resource: Resource
    version: int

    def __repr__(self) -> str:
        return f"<{self.resource.name} v{self.version}>"


class Pass:
    """One step of a frame, and what it has declared."""

    def __init__(self, graph: "FrameGraph", name: str, keep: bool) -> None:
        self.name = name
        self.keep = keep
        self.is_volatile = False  # It is recorded in every frame.
        self.creates: list[Handle] = []
        self.reads: list[Handle] = []
        self.writes: list[Handle] = []  # The versions that it replaces.
        self.required: list[str] = []
        self.run: Callable[[Any], None] | None = None
        self._graph = graph

    def create(self, name: str, spec: TargetSpec | None = None, optional: bool = False) -> Handle:
        """A transient target, which this pass fills. If `optional`, it exists only when read."""
        spec = spec or TargetSpec()
        spec.check(f"{name!r} of pass {self.name!r}")
        handle = Resource(self._graph, name, spec).add_version(self)
        handle.resource.optional = optional
        self.creates.append(handle)
        return handle

    def read(self, handle: Handle, usage: Usage = Usage.SAMPLE) -> Handle:
        self._check(handle, "reads", usage)
        self.reads.append(handle)
        handle.resource.readers[handle.version].append(self)
        return handle

    def write(self, handle: Handle, usage: Usage = Usage.ATTACH) -> Handle:
        """Draw over a target's contents. Later passes must use the handle that this returns."""
        self._check(handle, "writes", usage)
        self.writes.append(handle)
        return handle.resource.add_version(self)

    def requires(self, *names: str) -> None:
        """Run after these passes, and keep them for as long as this one runs."""
        self.required.extend(names)

    def execute(self, run: Execute) -> Execute:
        """Set the function that issues the pass's commands. Works as a decorator."""
        self.run = run
        return run

    def _check(self, handle: Handle, verb: str, usage: Usage) -> None:
        if not isinstance(handle, Handle) or handle.resource.graph is not self._graph:
            raise GraphError(
                f"pass {self.name!r} {verb} {handle!r}, which is not a handle of this graph"
            )
        resource = handle.resource
        if handle.version != len(resource.writers) - 1:
            writer = resource.writers[-1]
            raise GraphError(
                f"pass {self.name!r} {verb} version {handle.version} of {resource.name!r}, but "
                f"pass {writer and writer.name!r} has since written version "
                f"{len(resource.writers) - 1}; use the handle that its write() returned"
            )
        allowed = resource.spec.usage if resource.spec else Usage.ATTACH
        if usage not in allowed:
            raise GraphError(
                f"pass {self.name!r} {verb} {resource.name!r} as {usage.name}, "
                f"but its usage is {allowed.name}"
            )


class Lifetime(NamedTuple):
    """The places in the order of a resource's first and last use, and where it is stored."""

    first: int
    last: int
    storage: int | None  # None for an import.


class CompiledGraph(NamedTuple):
    order: list[Pass]
    culled: list[Pass]
    resources: list[Resource]
    lifetimes: dict[Resource, Lifetime]  # Culled resources are left out.
    storage: list[TargetSpec]

    def describe(self, view_size: tuple[int, int]) -> dict[str, Any]:
        """The graph as plain data, for a diagram."""

        def names(handles: list[Handle]) -> list[str]:
            return [handle.resource.name for handle in handles]

        passes = [
            {
                "name": step.name,
                "culled": index >= len(self.order),
                "order": index if index < len(self.order) else None,
                "creates": names(step.creates),
                "reads": names(step.reads),
                "writes": names(step.writes),
                "requires": list(step.required),
            }
            for index, step in enumerate(self.order + self.culled)
        ]
        resources = []
        for resource in self.resources:
            first, last, storage = self.lifetimes.get(resource, (None, None, None))
            spec = resource.spec and resource.spec.sized(view_size)
            resources.append(
                {
                    "name": resource.name,
                    "imported": spec is None,
                    "culled": first is None,
                    "format": spec and spec.format,
                    "samples": spec.samples if spec else 0,
                    "levels": spec.levels if spec else 1,
                    "size": list((spec and spec.size) or view_size),
                    "first": first,
                    "last": last,
                    "storage": storage,
                }
            )
        return {"passes": passes, "resources": resources}


class FrameGraph:
    """Collects declarations. Passes that do not depend on each other run as they were added."""

    def __init__(self) -> None:
        self.passes: dict[str, Pass] = {}
        self.resources: dict[str, Resource] = {}

    def import_target(self, name: str) -> Handle:
        """A target that is seen outside the graph. Passes that lead to one are never culled."""
        return Resource(self, name, None).add_version(None)

    def add_pass(self, name: str, keep: bool = False) -> Pass:
        """A new pass. With `keep`, it runs even if nothing uses its output."""
        if name in self.passes:
            raise GraphError(f"there is already a pass called {name!r}; choose another name")
        step = self.passes[name] = Pass(self, name, keep)
        return step

    def compile(self) -> CompiledGraph:
        inputs = {step: self._inputs(step) for step in self.passes.values()}
        everything = _ordered(inputs)
        live = _reachable(inputs)
        order = [step for step in everything if step in live]
        culled = [step for step in everything if step not in live]
        resources = list(self.resources.values())
        return CompiledGraph(order, culled, resources, *_allocate(order))

    def _inputs(self, step: Pass) -> list[Pass]:
        """The passes whose work this one needs."""
        for name in step.required:
            if name not in self.passes:
                raise GraphError(
                    f"pass {step.name!r} requires {name!r}, which does not exist; "
                    f"the passes are {', '.join(self.passes)}"
                )
        writers = (each.resource.writers[each.version] for each in step.reads + step.writes)
        return [each for each in writers if each and each is not step] + [
            self.passes[name] for name in step.required
        ]


def _ordered(inputs: dict[Pass, list[Pass]]) -> list[Pass]:
    order: dict[Pass, None] = {}

    def visit(step: Pass, waiting: list[Pass]) -> None:
        if step in order:
            return
        if step in waiting:
            cycle = [*waiting[waiting.index(step) :], step]
            names = " -> ".join(repr(each.name) for each in cycle)
            raise GraphError(f"these passes wait for each other in a cycle: {names}")
        # A write destroys the version before it, so it also waits for that version's readers.
        readers = [
            reader
            for handle in step.writes
            for reader in handle.resource.readers[handle.version]
            if reader is not step
        ]
        for earlier in inputs[step] + readers:
            visit(earlier, [*waiting, step])
        order[step] = None

    for step in inputs:
        visit(step, [])
    return list(order)


def _reachable(inputs: dict[Pass, list[Pass]]) -> set[Pass]:
    live: set[Pass] = set()
    todo = [
        step
        for step in inputs
        if step.keep or any(handle.resource.spec is None for handle in step.writes)
    ]
    while todo:
        if (step := todo.pop()) not in live:
            live.add(step)
            todo.extend(inputs[step])
    return live


def _allocate(order: list[Pass]) -> tuple[dict[Resource, Lifetime], list[TargetSpec]]:
    """Give each resource a storage number, reusing those of equal specs that are done with."""
    read = {handle.resource for step in order for handle in step.reads}
    spans: dict[Resource, tuple[int, int]] = {}
    for index, step in enumerate(order):
        for resource, _ in step.creates + step.reads + step.writes:
            if resource in read or not resource.optional:
                spans[resource] = (spans[resource][0] if resource in spans else index, index)
    lifetimes = {}
    storage: list[TargetSpec] = []
    busy_until: dict[int, int] = {}
    for resource, (first, last) in spans.items():
        slot = None
        if resource.spec:
            free = (
                n for n, spec in enumerate(storage) if spec == resource.spec and not resource.kept
            )
            slot = next((n for n in free if busy_until[n] < first), len(storage))
            if slot == len(storage):
                storage.append(resource.spec)
            busy_until[slot] = len(order) if resource.kept else last
        lifetimes[resource] = Lifetime(first, last, slot)
    return lifetimes, storage
