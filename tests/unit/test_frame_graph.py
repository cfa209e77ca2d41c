import json
import random

import pytest

from manymesh.gpu.target_spec import TargetSpec, Usage
from manymesh.render.effects.graph import FrameGraph, GraphError


def names(passes):
    return [step.name for step in passes]


def chain(graph, *specs):
    """Each pass reads the one before, and the last is shown."""
    handles = []
    for index, spec in enumerate(specs):
        step = graph.add_pass(f"p{index}")
        if handles:
            step.read(handles[-1])
        handles.append(step.create(f"t{index}", spec))
    show = graph.add_pass("show")
    show.read(handles[-1])
    show.write(graph.import_target("screen"))
    return handles


def test_order_follows_dependencies_rather_than_declaration():
    graph = FrameGraph()
    show, light, shadow = (graph.add_pass(name) for name in ("show", "light", "shadow"))
    light.read(shadow.create("map"))
    show.read(light.create("color"))
    show.write(graph.import_target("screen"))

    assert names(graph.compile().order) == ["shadow", "light", "show"]


def test_a_write_waits_for_the_readers_of_the_version_it_destroys():
    graph = FrameGraph()
    first = graph.add_pass("fill").create("color")
    overdraw, measure = graph.add_pass("overdraw", keep=True), graph.add_pass("measure", keep=True)
    measure.read(first)
    overdraw.write(first)

    assert names(graph.compile().order) == ["fill", "measure", "overdraw"]


def test_a_reader_is_not_kept_alive_by_a_later_write():
    graph = FrameGraph()
    first = graph.add_pass("fill").create("color")
    graph.add_pass("measure").read(first)
    graph.add_pass("overdraw", keep=True).write(first)

    assert names(graph.compile().culled) == ["measure"]


def test_requires_orders_a_pass_and_keeps_it():
    graph = FrameGraph()
    show = graph.add_pass("show")
    show.write(graph.import_target("screen"))
    show.requires("warm up")
    graph.add_pass("warm up")

    assert names(graph.compile().order) == ["warm up", "show"]


@pytest.mark.parametrize("use", ["read", "write"])
def test_an_outdated_handle_names_both_passes(use):
    graph = FrameGraph()
    old = graph.add_pass("fill").create("color")
    new = graph.add_pass("sky").write(old)

    assert new.version == old.version + 1
    with pytest.raises(GraphError, match=f"'late' {use}s version 0 of 'color'.*'sky'"):
        getattr(graph.add_pass("late"), use)(old)


def test_a_cycle_is_named_without_its_bystanders():
    graph = FrameGraph()
    graph.add_pass("bystander").requires("a")
    a, b, c = (graph.add_pass(name) for name in "abc")
    b.read(a.create("x"))
    c.read(b.create("y"))
    a.requires("c")

    with pytest.raises(GraphError, match=r"cycle: 'a' -> 'c' -> 'b' -> 'a'$"):
        graph.compile()


def test_passes_that_reach_no_import_are_culled_unless_they_opt_out():
    graph = FrameGraph()
    graph.add_pass("blur").read(graph.add_pass("bright").create("unused"))
    graph.add_pass("probe", keep=True).read(graph.add_pass("feed").create("probed"))
    graph.add_pass("show").write(graph.import_target("screen"))

    compiled = graph.compile()

    assert names(compiled.order) == ["feed", "probe", "show"]
    assert names(compiled.culled) == ["bright", "blur"]
    assert len(compiled.storage) == 1


@pytest.mark.parametrize("wanted", [False, True])
def test_an_optional_output_has_storage_only_when_it_is_read(wanted):
    graph = FrameGraph()
    opaque = graph.add_pass("opaque", keep=True)
    glow = opaque.create("glow", optional=True)
    depth = opaque.create("depth", TargetSpec("depth24"))
    graph.add_pass("bloom", keep=wanted).read(glow)

    lifetimes = graph.compile().lifetimes

    assert (glow.resource in lifetimes) == wanted
    assert depth.resource in lifetimes


def test_a_chain_of_equal_targets_takes_turns_in_two_allocations():
    graph = FrameGraph()
    handles = chain(graph, *[TargetSpec()] * 5)

    lifetimes = graph.compile().lifetimes

    assert [lifetimes[each.resource] for each in handles] == [(n, n + 1, n % 2) for n in range(5)]


@pytest.mark.parametrize("other", [{"format": "rgba16f"}, {"scale": 0.5}, {"levels": 3}])
def test_unlike_targets_never_share(other):
    graph = FrameGraph()
    chain(graph, TargetSpec(), TargetSpec(), TargetSpec(**other))

    assert len(graph.compile().storage) == 3


@pytest.mark.parametrize("seed", range(20))
def test_in_a_random_graph_every_pass_finds_the_version_it_declared(seed):
    rng = random.Random(seed)
    graph, current = FrameGraph(), []
    for index in range(25):
        step = graph.add_pass(f"p{index}", keep=rng.random() < 0.25)
        for place in rng.sample(range(len(current)), min(len(current), rng.randrange(3))):
            current[place] = rng.choice([step.read, step.write])(current[place])
        current.append(step.create(f"t{index}", TargetSpec(scale=rng.choice([1, 0.5]))))
    compiled = graph.compile()

    held = {}
    for step in compiled.order:
        for resource, version in step.creates:
            held[compiled.lifetimes[resource].storage] = (resource, version)
        for resource, version in step.reads + step.writes:
            assert held[compiled.lifetimes[resource].storage] == (resource, version)
        for resource, version in step.writes:
            held[compiled.lifetimes[resource].storage] = (resource, version + 1)
    for spec in set(compiled.storage):
        spans = [span for resource, span in compiled.lifetimes.items() if resource.spec == spec]
        most_at_once = max(sum(first <= n <= last for first, last, _ in spans) for n in range(25))
        assert compiled.storage.count(spec) == most_at_once


def test_usage_is_checked_when_it_is_declared():
    graph = FrameGraph()
    target = graph.add_pass("fill").create("color", TargetSpec(usage=Usage.ATTACH))

    with pytest.raises(GraphError, match="'blur' reads 'color' as SAMPLE, but its usage is ATTACH"):
        graph.add_pass("blur").read(target)
    with pytest.raises(GraphError, match="'peek' reads 'screen' as SAMPLE"):
        graph.add_pass("peek").read(graph.import_target("screen"))
    with pytest.raises(ValueError, match="'edges' of pass 'msaa' is multisampled"):
        graph.add_pass("msaa").create("edges", TargetSpec(samples=4))


def test_other_mistakes_name_the_pass():
    graph = FrameGraph()
    step = graph.add_pass("mine")
    with pytest.raises(GraphError, match="already a pass called 'mine'"):
        graph.add_pass("mine")
    with pytest.raises(GraphError, match=r"'mine' writes .* not a handle of this graph"):
        step.write(FrameGraph().import_target("screen"))
    step.requires("typo")
    with pytest.raises(GraphError, match="'mine' requires 'typo'"):
        graph.compile()


def test_the_description_is_plain_data_with_culled_passes_and_lifetimes():
    graph = FrameGraph()
    graph.add_pass("idle").create("unused")
    chain(graph, TargetSpec(scale=0.5, levels=20))

    described = json.loads(json.dumps(graph.compile().describe((64, 32))))

    assert [(each["name"], each["order"], each["culled"]) for each in described["passes"]] == [
        ("p0", 0, False),
        ("show", 1, False),
        ("idle", None, True),
    ]
    unused, half, screen = described["resources"]
    assert unused["culled"] and unused["storage"] is None
    assert (half["size"], half["levels"], half["first"], half["last"]) == ([32, 16], 6, 0, 1)
    assert screen["imported"]
