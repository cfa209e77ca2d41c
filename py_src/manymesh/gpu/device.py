"""Owns every GL object made in one life of a context, so that all can be freed at once."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL
from manymesh.gpu.block import UniformBlock
from manymesh.gpu.layout import Layout
from manymesh.gpu.module import Module
from manymesh.gpu.program import Declarations, Interface, Program
from manymesh.gpu.source import ShaderError, ShaderSource, Snippets
from manymesh.gpu.values import Values

_WRAPS = {"repeat": C.REPEAT, "clamp": C.CLAMP_TO_EDGE, "mirror": C.MIRRORED_REPEAT}
_FILTERS = {
    "linear": (C.LINEAR_MIPMAP_LINEAR, C.LINEAR),
    "nearest": (C.NEAREST_MIPMAP_LINEAR, C.NEAREST),
}


class Device:
    def __init__(self, gl: CachedGL, declarations: Declarations | None = None) -> None:
        self.gl = gl
        self.values = Values()
        self._declarations = declarations or Declarations()
        self.epoch = gl.epoch
        self.images: set[int] = set()  # Decodes under way, which outlive a lost context.
        self._kind_of_handle: dict[int, str] = {}
        self._programs: dict[Any, Program] = {}
        self.compiles = 0  # Of programs.
        self.allocated_bytes = 0  # Of buffers, in this frame.
        self._holders_of_program: dict[Any, set[object]] = {}
        self._programs_of_holder: dict[object, set[Any]] = {}
        self._samplers: dict[tuple[str, str, str], int] = {}
        self._bindings: dict[str, int] = {}
        self._files: dict[str, str] = {}

    @cached_property
    def max_texture_px(self) -> int:
        return int(self.gl.getParameter(C.MAX_TEXTURE_SIZE) or 2048)

    @cached_property
    def max_layers(self) -> int:
        return int(self.gl.getParameter(C.MAX_ARRAY_TEXTURE_LAYERS) or 256)

    @cached_property
    def has_multi_draw(self) -> bool:
        return bool(self.gl.getExtension("WEBGL_multi_draw"))

    @cached_property
    def no_attributes(self) -> int:
        """A vertex array for shaders that read none. The default one may be a host's."""
        return self.create("VertexArray")

    def create(self, kind: str, *arguments: int) -> int:
        """`kind` is as in WebGL's names: "Buffer", "Texture", "Framebuffer"..."""
        handle: int = getattr(self.gl, "create" + kind)(*arguments)
        self._kind_of_handle[handle] = kind
        return handle

    def delete(self, handle: int) -> None:
        kind = self._kind_of_handle.pop(handle, None)
        if kind and self.epoch == self.gl.epoch:
            getattr(self.gl, "delete" + kind)(handle)

    def dispose(self) -> None:
        if self.epoch == self.gl.epoch:
            self.gl.useProgram(0)  # A program in use outlives its deletion.
        for handle in list(self._kind_of_handle):
            self.delete(handle)
        while self.images:
            self.gl.deleteImage(self.images.pop())

    def binding_of(self, block: UniformBlock) -> int:
        """The same in every program, so that switching programs rebinds nothing."""
        return self._bindings.setdefault(block.name, len(self._bindings))

    def program(
        self,
        vertex_file: str,
        fragment_file: str,
        defines: Iterable[str] = (),
        layouts: tuple[Layout, ...] = (),
        snippets: Snippets | None = None,
        holder: object = None,
        wait: bool = True,
        modules: tuple[Module, ...] = (),
        blocks: tuple[UniformBlock, ...] = (),
        pass_samplers: tuple[str, ...] = (),
    ) -> Program:
        """Compiled once. Unless a snippet of that name is given, "inputs" declares `layouts`.

        It lasts as long as the device, or until every `holder` has called `let_go`. Without
        `wait`, the browser compiles it meanwhile, and it must be asked for again before use.
        """
        defines = tuple(sorted(defines))
        texts = tuple((name, text) for name, (_, text) in (snippets or {}).items())
        key = (vertex_file, fragment_file, defines, layouts, texts, modules, pass_samplers)
        if key not in self._programs:
            shared = self._declarations
            blocks = *shared.blocks, *blocks, *(block for each in modules for block in each.blocks)
            given = {
                "inputs": ("inputs", "".join(layout.glsl() for layout in layouts)),
                **{block.name: (f"the block {block.name}", block.glsl) for block in blocks},
                **shared.snippets,
                **(snippets or {}),
            }
            vertex = ShaderSource(vertex_file, defines, given, self._files, modules)
            fragment = ShaderSource(fragment_file, defines, given, self._files, modules)
            if unknown := vertex.unfilled & fragment.unfilled:
                raise ShaderError(
                    f"{vertex_file} and {fragment_file} have no slot {min(unknown)!r}"
                )
            if not self._programs:
                self.gl.getExtension("KHR_parallel_shader_compile")
            handle, self.compiles = self.create("Program"), self.compiles + 1
            shaders = [self.create("Shader", kind) for kind in (C.VERTEX_SHADER, C.FRAGMENT_SHADER)]
            try:
                bindings = {block.name: self.binding_of(block) for block in blocks}
                sources, interface = (vertex, fragment), Interface(layouts, bindings, pass_samplers)
                self._programs[key] = Program(self.gl, handle, shaders, sources, interface)
            except BaseException:
                self._delete_all([handle, *shaders])
                raise
        if wait:
            self._finish(key)
        self._holders_of_program.setdefault(key, set()).add(holder)
        self._programs_of_holder.setdefault(holder, set()).add(key)
        return self._programs[key]

    def let_go(self, holder: object) -> None:
        for key in self._programs_of_holder.pop(holder, ()):
            self._holders_of_program[key].remove(holder)
            if not self._holders_of_program[key]:
                del self._holders_of_program[key]
                self.gl.useProgram(0)
                self._delete_program(key)

    def _finish(self, key: Any) -> None:
        try:
            self._programs[key].finish()
        except BaseException:
            for holder in self._holders_of_program.pop(key, ()):
                self._programs_of_holder[holder].remove(key)
            self._delete_program(key)
            raise
        self._delete_all(self._programs[key].shaders)

    def _delete_program(self, key: Any) -> None:
        program = self._programs.pop(key)
        self._delete_all([program.handle, *program.shaders])

    def _delete_all(self, handles: list[int]) -> None:
        """Empties the list, since a handle may be given out again."""
        while handles:
            self.delete(handles.pop())

    def sampler(self, filter: str, wrap_u: str, wrap_v: str) -> int:
        key = filter, wrap_u, wrap_v
        if key not in self._samplers:
            sampler = self._samplers[key] = self.create("Sampler")
            names = C.TEXTURE_MIN_FILTER, C.TEXTURE_MAG_FILTER, C.TEXTURE_WRAP_S, C.TEXTURE_WRAP_T
            values = *_FILTERS[filter], _WRAPS[wrap_u], _WRAPS[wrap_v]
            for name, value in zip(names, values, strict=True):
                self.gl.samplerParameteri(sampler, name, value)
        return self._samplers[key]
