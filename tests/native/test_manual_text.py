"""The manual's signatures are those of the code, and its links lead somewhere.

A call that heads a table's row or a paragraph is a signature. It has its `*`, and true names and
defaults, though it may stop before optional ones. Any other call is an example, and has to bind.
"""

import ast
import inspect
import re
from functools import cache
from pathlib import Path

import public_names
import pytest

import manymesh as mm
from manymesh import rail
from manymesh.site.driver import ScenePage

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CALL = re.compile(r"`(?:with |@)?([\w.]+)\(([^`]*)\)`")
NOT_PYTHON = "page.md", "architecture.md"  # They have JavaScript, and names from within.
EXAMPLES_IN_TABLES = {
    'fail_next("bufferData")',
    'fail_next("compileShader", "ERROR: 0:3: oops")',
    'trees.update(ids, data={"score": 0})',
    "mm.Renderer(mm.testing.MockGL(), size=(640, 360))",
    "scene.show(port=8123)",
    "scene.show(open=False)",
    "Material(...)",
    "explain(hit)",
    "explain(set, id)",
}
Parameter = inspect.Parameter
SPREADS = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD


def prose(page):
    return re.sub(r"(?ms)^ *```.*?```$", "", page.read_text("utf-8"))


@cache
def owners():
    page = object.__new__(ScenePage)
    return [
        mm,
        rail,
        mm.testing,
        mm.Scene().page,
        page,
        *public_names.specimens().values(),
    ]


def candidates(path):
    """What a name may stand for, since a table says only once whose members it lists."""
    first, name = path.partition(".")[0], path.rpartition(".")[2]
    found = [getattr(owner, name, None) for owner in owners()] if first != "np" else []
    return [
        each
        for each in found
        if callable(each) and getattr(each, "__module__", "").startswith("manymesh")
    ]


def untrue(arguments, function):
    """Why those are not its parameters; None if they are."""
    scope = {}
    try:
        exec(f"def written({arguments}): pass", scope)
    except (SyntaxError, NameError):
        return "it is no signature"
    written, real = map(public_names.parameters, (scope["written"], function))
    by_name, kinds = {each.name: each for each in real}, {each.kind for each in real}
    positional = [[p.name for p in each if p.kind < p.VAR_POSITIONAL] for each in (written, real)]
    if positional[0] != positional[1][: len(positional[0])]:
        return f"by position it takes {positional[1]}"
    for each in written:
        true = by_name.get(each.name)
        if each.kind in SPREADS or true is None:
            if (each.kind if each.kind in SPREADS else Parameter.VAR_KEYWORD) not in kinds:
                return f"it has no {each.name}"
        elif each.default is not Parameter.empty and not _is_alike(each.default, true.default):
            return f"the default of {each.name} is {true.default!r}"
        elif each.kind == each.KEYWORD_ONLY and each.default is Parameter.empty != true.default:
            return f"{each.name} has the default {true.default!r}"
    needed = {p.name for p in real if p.default is Parameter.empty and p.kind not in SPREADS}
    left_out = needed - {each.name for each in written}
    return f"it also needs {left_out}" if left_out else None


def _is_alike(written, true):
    return ... in (written, true) or written == true


def unbound(arguments, function):
    """Why it would refuse them. `...` stands for any arguments."""
    try:
        call = ast.parse(f"f({arguments})", mode="eval").body
        given = [each for each in call.args if ast.unparse(each) != "..."]
        named = {each.arg: None for each in call.keywords if each.arg}
        inspect.signature(function).bind_partial(*given, **named)
    except (SyntaxError, TypeError) as error:
        return untrue(arguments, function) and str(error)
    return None


def faults(text):
    for line in re.split(r"\n(?=[|#-])|\n\n", text):
        heading = re.match(r"\|[^|]*|`[^`]*`(?=\.| [a-z]+s\b)|", line).end()
        for match in CALL.finditer(line):
            written, arguments = match[0].strip("`"), " ".join(match[2].split())
            is_signature = match.start() < heading and written not in EXAMPLES_IN_TABLES
            check = untrue if is_signature else unbound
            reasons = [check(arguments, each) for each in candidates(match[1])]
            if reasons and all(reasons):
                yield f"{written}: {'; or '.join(dict.fromkeys(reasons))}"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.name not in NOT_PYTHON], ids=lambda p: p.name
)
def test_signatures_are_true(page):
    assert not (found := [*faults(prose(page))]), "\n".join(found)


@pytest.mark.parametrize(
    "text",
    [
        "| `grid(spacing=None, level=None)` | The `*` is missing |",
        "| `grid(spacing=1, *, level=None)` | A false default |",
        "| `cut(point)` | A parameter is missing |",
        "`grid(spacing=None, *, level=)` adds a grid.",
        "Call `scene.grid(1, 0)` for a grid.",
        "Call `scene.grid(height=0)` for a grid.",
    ],
)
def test_a_false_signature_would_be_noticed(text):
    assert [*faults(text)]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    broken, listed = [], set()
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
            file, _, anchor = link.partition("#")
            target = (page.parent / file).resolve() if file else page
            listed |= {target} if page.name == "README.md" else set()
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken
    assert {*PAGES[1:]} <= listed
