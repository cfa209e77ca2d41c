"""Reads a shader's interface: its inputs, outputs, uniforms and blocks.

Function bodies are only searched for the names that they use. Type errors in them are left to a
real compiler.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from manymesh.gl import constants as C
from manymesh.testing.mock.preprocess import CompileError, Line, evaluate, preprocess


class GlslType(NamedTuple):
    enum: int
    scalar: str  # "float", "int", "uint", "bool" or "sampler"
    rows: int = 1
    columns: int = 1


def _types() -> dict[str, GlslType]:
    types = {}
    for scalar, prefix, enum in (
        ("float", "", "FLOAT"),
        ("int", "i", "INT"),
        ("uint", "u", "UNSIGNED_INT"),
        ("bool", "b", "BOOL"),
    ):
        types[scalar] = GlslType(getattr(C, enum), scalar)
        for rows in (2, 3, 4):
            types[f"{prefix}vec{rows}"] = GlslType(getattr(C, f"{enum}_VEC{rows}"), scalar, rows)
    for columns in (2, 3, 4):
        for rows in (2, 3, 4):
            shape = str(rows) if rows == columns else f"{columns}x{rows}"
            types[f"mat{shape}"] = GlslType(getattr(C, f"FLOAT_MAT{shape}"), "float", rows, columns)
    for name, value in {
        "sampler2D": C.SAMPLER_2D,
        "sampler3D": C.SAMPLER_3D,
        "samplerCube": C.SAMPLER_CUBE,
        "sampler2DShadow": C.SAMPLER_2D_SHADOW,
        "sampler2DArray": C.SAMPLER_2D_ARRAY,
        "sampler2DArrayShadow": C.SAMPLER_2D_ARRAY_SHADOW,
        "isampler2D": C.INT_SAMPLER_2D,
        "isampler2DArray": C.INT_SAMPLER_2D_ARRAY,
        "usampler2D": C.UNSIGNED_INT_SAMPLER_2D,
        "usampler2DArray": C.UNSIGNED_INT_SAMPLER_2D_ARRAY,
    }.items():
        types[name] = GlslType(value, "sampler")
    return types


TYPES = _types()
_PRECISIONS = {"lowp", "mediump", "highp"}
_STORAGES = {"in", "out", "uniform", "const"}
_QUALIFIERS = _PRECISIONS | _STORAGES | {"flat", "smooth", "centroid", "invariant"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Variable:
    name: str
    type_name: str
    length: int = 0  # 0 when it is not an array.
    location: int | None = None
    flat: bool = False
    precision: str = ""

    @property
    def type(self) -> GlslType:
        return TYPES[self.type_name]

    @property
    def count(self) -> int:
        return self.length or 1


@dataclass
class Interface:
    inputs: list[Variable] = field(default_factory=list)
    outputs: list[Variable] = field(default_factory=list)
    uniforms: list[Variable] = field(default_factory=list)
    blocks: dict[str, list[Variable]] = field(default_factory=dict)
    structs: dict[str, list[Variable]] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)  # The names that `main` reaches.
    mentioned: set[str] = field(default_factory=set)  # The names in any function.


def _statements(tokens: list[Line]) -> Iterator[list[Line]]:
    """Splits at each outermost semicolon, and after each function body."""
    start = 0
    opened: list[int] = []
    for index, token in enumerate(tokens):
        ends = token.text == ";" and not opened
        if token.text in _CLOSERS:
            opened.append(index)
        elif token.text in _CLOSERS.values():
            if not opened or _CLOSERS[tokens[opened[-1]].text] != token.text:
                raise CompileError(token.place, token.text, "syntax error")
            before = tokens[opened.pop() - 1].text
            ends = not opened and token.text == "}" and before == ")"
        if ends:
            if index > start:
                yield tokens[start : index + (token.text == "}")]
            start = index + 1
    if start < len(tokens):
        raise CompileError(tokens[-1].place, "", "syntax error: unexpected end of file")


class _Parser:
    def __init__(self, stage: int) -> None:
        self.interface = Interface()
        self.constants: dict[str, int] = {}
        self.functions: dict[str, set[str]] = {}
        self.precisions = {"sampler2D": "lowp", "samplerCube": "lowp", "int": "mediump"}
        if stage == C.VERTEX_SHADER:
            self.precisions |= {"float": "highp", "int": "highp"}

    def statement(self, tokens: list[Line]) -> None:
        words, place = [token.text for token in tokens], tokens[0].place
        if words[0] == "precision" and len(words) == 3:
            self.precisions[words[2]] = words[1]
        elif "{" in words and words[words.index("{") - 1] == ")":
            name = words[words.index("(") - 1]
            self.functions.setdefault(name, set()).update(_names(words[words.index("{") :]))
        elif "{" in words:
            brace = words.index("{")
            members = [
                variable
                for member in _statements(tokens[brace + 1 : words.index("}")])
                for variable in self.declaration(member)[1]
            ]
            kind = self.interface.structs if "struct" in words else self.interface.blocks
            kind[words[brace - 1]] = members
        elif words[-1] in ("uniform", "gl_Position") or (words[-1] == ")" and "=" not in words):
            return  # A default layout, an invariant or a prototype.
        else:
            storage, variables = self.declaration(tokens)
            face = self.interface
            known = {each.name for each in face.inputs + face.outputs + face.uniforms}
            for variable in variables:
                if variable.name in known:
                    raise CompileError(place, variable.name, "redefinition")
            lists = {"in": face.inputs, "out": face.outputs, "uniform": face.uniforms}
            lists.get(storage, []).extend(variables)

    def declaration(self, tokens: list[Line]) -> tuple[str, list[Variable]]:
        place, text = tokens[0].place, " ".join(token.text for token in tokens)
        location = None
        if layout := re.search(r"layout \((.*?)\) ", text):
            text = text.replace(layout[0], "")
            if found := re.search(r"location = ([^,]+)", layout[1]):
                location = evaluate(found[1], place, self.constants)
        words = text.split()
        qualifiers = set()
        while len(words) > 1 and words[0] in _QUALIFIERS:
            qualifiers.add(words.pop(0))
        type_name, rest = re.sub(r"^mat(\d)x\1$", r"mat\1", words[0]), " ".join(words[1:])
        if type_name not in TYPES and type_name not in self.interface.structs:
            raise CompileError(place, type_name, "syntax error")
        storage = next(iter(qualifiers & _STORAGES), "")
        if storage == "const" and type_name in ("int", "uint"):
            self.constant(rest, place)
        if "=" in words:
            return storage, []
        template = Variable("", type_name, 0, location, "flat" in qualifiers)
        precision = next(iter(qualifiers & _PRECISIONS), "") or self.precision(type_name, place)
        shared_length = ""
        if found := re.match(r"\[(.*?)\] ", rest):
            shared_length, rest = found[1], rest[found.end() :]
        variables = []
        for declarator in rest.split(" , "):
            found = re.fullmatch(r"(\w+)(?: \[(.*)\])?", declarator)
            if not found:
                raise CompileError(place, declarator, "syntax error")
            length = evaluate(found[2] or shared_length or "0", place, self.constants)
            variables.append(replace(template, name=found[1], length=length, precision=precision))
        return storage, variables

    def constant(self, text: str, place: str) -> None:
        name, _, expression = text.partition(" = ")
        try:
            self.constants[name] = evaluate(expression, place, self.constants)
        except CompileError:
            return  # It matters only if it sizes an array, and then that reports it.

    def precision(self, type_name: str, place: str) -> str:
        scalar = TYPES[type_name].scalar if type_name in TYPES else "bool"
        if scalar == "bool":
            return ""
        family = {"sampler": type_name, "uint": "int"}.get(scalar, scalar)
        if family not in self.precisions:
            raise CompileError(place, type_name, "No precision specified")
        return self.precisions[family]


def _names(words: list[str]) -> set[str]:
    return {word for before, word in zip(["", *words], words, strict=False) if before != "."}


@lru_cache(maxsize=256)
def parse(source: str, stage: int) -> Interface:
    """Raises CompileError. The result is shared, and must not be changed."""
    tokens = [
        Line(line.place, word)
        for line in preprocess(source)
        for word in re.findall(r"\w+|<<|>>|\S", line.text)
    ]
    parser = _Parser(stage)
    for statement in _statements(tokens):
        parser.statement(statement)
    if "main" not in parser.functions:
        raise CompileError("-1:-1", "", "Missing main()")
    face, waiting = parser.interface, ["main"]
    while waiting:
        new = parser.functions.get(waiting.pop(), set()) - face.used
        face.used |= new
        waiting += new
    face.mentioned = set().union(*parser.functions.values())
    for varying in face.outputs if stage == C.VERTEX_SHADER else face.inputs:
        if re.match("u?int$|[iu]vec", varying.type_name) and not varying.flat:
            raise CompileError("0:1", varying.name, "must use 'flat' interpolation here")
    return face


def flatten(variable: Variable, structs: dict[str, list[Variable]]) -> Iterator[Variable]:
    """A struct's members under their full names, as GL lists them."""
    if variable.type_name in TYPES:
        yield variable
        return
    for index in range(variable.count):
        prefix = f"{variable.name}[{index}]" if variable.length else variable.name
        for member in structs[variable.type_name]:
            yield from flatten(replace(member, name=f"{prefix}.{member.name}"), structs)


def std140(
    members: list[Variable], structs: dict[str, list[Variable]], prefix: str = "", offset: int = 0
) -> tuple[list[tuple[Variable, int]], int]:
    """Each member with its byte offset, and where the block ends."""
    placed = []
    for member in members:
        name = prefix + member.name
        if member.type_name in structs:
            for index in range(member.count):
                inner = f"{name}[{index}]." if member.length else f"{name}."
                more, offset = std140(structs[member.type_name], structs, inner, _up(offset, 16))
                placed += more
            continue
        rows, columns = member.type.rows, member.type.columns
        padded = member.length or columns > 1
        offset = _up(offset, 16 if padded or rows > 2 else 4 * rows)
        placed.append((replace(member, name=name), offset))
        offset += 16 * columns * member.count if padded else 4 * rows
    return placed, _up(offset, 16)


def _up(value: int, step: int) -> int:
    return -(-value // step) * step
