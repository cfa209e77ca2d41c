"""A piece of a shader program, as a value."""

from collections.abc import Iterable
from typing import NamedTuple

from manymesh.gpu.block import UniformBlock


class Module(NamedTuple):
    """GLSL in sections, each of which starts with a line `#slot name` and goes where a `main` has
    that line. Statements get a scope of their own, and `varying` becomes `in` or `out`.

    Modules know of each other by names: those of a draw's inputs, and those that a module `gives`.
    """

    name: str  # A file in shaders/, or what to call `text` in errors.
    text: str | None = None
    needs: tuple["Module", ...] = ()  # They come before it.
    gives: tuple[str, ...] = ()
    only_with: str = ""  # A program that lacks this name leaves the module out.
    unless: str = ""  # So does a program that has this one.
    blocks: tuple[UniformBlock, ...] = ()  # Its GLSL includes each by its name.
    pass_samplers: tuple[str, ...] = ()  # Those that a pass binds once, for all of its programs.
    timed: bool = False  # What it draws changes with the scene's time.


def resolved(modules: Iterable[Module], inputs: Iterable[str]) -> tuple[Module, ...]:
    """Those that apply, in order, each once and after those that it needs."""
    modules = list(modules)
    names = {"", *inputs, *(name for module in modules for name in module.gives)}
    found: dict[Module, None] = {}

    def add(module: Module) -> None:
        if module.only_with in names and not (module.unless and module.unless in names):
            for needed in module.needs:
                add(needed)
            found[module] = None

    for module in modules:
        add(module)
    return tuple(found)
