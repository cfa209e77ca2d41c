"""The GLSL preprocessor, as far as MockGL needs it to see a shader's declarations."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_WORD = re.compile(r"\b[A-Za-z_]\w*")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.USub: operator.neg,
    ast.UAdd: operator.not_,  # `!` binds like a sign, so it is parsed as a unary plus.
}


class CompileError(Exception):
    """Its text is an info log in the browsers' format."""

    def __init__(self, place: str, token: str, message: str) -> None:
        super().__init__(f"ERROR: {place}: '{token}' : {message}\n")


class Line(NamedTuple):
    place: str  # "source:line", as `#line` has set them.
    text: str


def evaluate(expression: str, place: str, constants: dict[str, int] | None = None) -> int:
    """The value of an integer constant expression."""

    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name):
                if name not in (constants or {}):
                    # Unlike C, GLSL ES does not read an undefined name as 0.
                    raise CompileError(place, name, "unexpected token in a constant expression")
                return (constants or {})[name]
            case ast.UnaryOp(op=op, operand=operand):
                return int(_OPERATORS[type(op)](value(operand)))
            case ast.BinOp(left=left, op=op, right=right):
                return int(_OPERATORS[type(op)](value(left), value(right)))
            case ast.Compare(left=left, ops=[op], comparators=[right]):
                return int(_OPERATORS[type(op)](value(left), value(right)))
            case ast.BoolOp(op=op, values=values):
                return int((all if isinstance(op, ast.And) else any)(map(value, values)))
        raise SyntaxError

    python = re.sub(r"(?<=\d)[uU]\b", "", expression).replace("&&", " and ").replace("||", " or ")
    try:
        return value(ast.parse(re.sub(r"!(?!=)", "+", python).strip(), mode="eval").body)
    except (SyntaxError, KeyError, ZeroDivisionError):
        raise CompileError(place, expression.strip(), "invalid constant expression") from None


class _Macros:
    def __init__(self) -> None:
        self.known: dict[str, tuple[list[str] | None, str]] = {
            "GL_ES": (None, "1"),
            "GL_FRAGMENT_PRECISION_HIGH": (None, "1"),
            "__VERSION__": (None, "300"),
        }

    def define(self, text: str, place: str) -> None:
        found = re.fullmatch(r"(\w+)(\([^)]*\))?\s*(.*)", text)
        if not found:
            raise CompileError(place, text, "invalid macro name")
        macro = (_WORD.findall(found[2]) if found[2] else None, found[3])
        if self.known.setdefault(found[1], macro) != macro:
            raise CompileError(place, found[1], "macro redefined")

    def expand(self, text: str, hidden: frozenset[str] = frozenset()) -> str:
        pieces, done = [], 0
        for word in _WORD.finditer(text):
            name, end = word[0], word.end()
            if word.start() < done or name not in self.known or name in hidden:
                continue
            parameters, body = self.known[name]
            if parameters is not None:
                call = _call_arguments(text, end)
                if call is None:
                    continue
                arguments, end = call
                body = _substitute(body, dict(zip(parameters, arguments, strict=False)))
            pieces += [text[done : word.start()], self.expand(body, hidden | {name})]
            done = end
        return "".join(pieces) + text[done:]

    def holds(self, directive: str, text: str, place: str) -> bool:
        if directive in ("ifdef", "ifndef"):
            return (text in self.known) == (directive == "ifdef")
        text = re.sub(
            r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))",
            lambda found: str(int((found[1] or found[2]) in self.known)),
            text,
        )
        return bool(evaluate(self.expand(text), place))


def _substitute(text: str, values: dict[str, str]) -> str:
    return _WORD.sub(lambda word: values.get(word[0], word[0]), text)


def _call_arguments(text: str, start: int) -> tuple[list[str], int] | None:
    if not text[start:].lstrip().startswith("("):
        return None
    arguments, depth = [], 0
    first = start = text.index("(", start) + 1
    for index, character in enumerate(text[first:], first):
        if character in ",)" and depth == 0:
            arguments.append(text[start:index])
            start = index + 1
            if character == ")":
                return arguments, start
        depth += (character == "(") - (character == ")")
    return None


def preprocess(source: str) -> list[Line]:
    """The lines that the compiler would see."""
    if not re.match(r"[ \t]*#[ \t]*version[ \t]+300[ \t]+es\b", source):
        raise CompileError("0:1", "version", "the first line must be '#version 300 es'")
    source = re.sub(r"\\\r?\n", "", source)
    source = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), source)
    macros = _Macros()
    lines = []
    branches: list[str] = []  # For each open #if: "taking", "waiting" or "done".
    file = number = 0
    place = "0:1"
    for text in source.split("\n"):
        number += 1
        place = f"{file}:{number}"
        active = all(branch == "taking" for branch in branches)
        found = re.match(r"\s*#\s*(\w*)\s*(.*)", text)
        if not found:
            if active:
                lines.append(Line(place, macros.expand(text)))
            continue
        directive, rest = found[1], found[2].strip()
        if directive in ("if", "ifdef", "ifndef"):
            taken = active and macros.holds(directive, rest, place)
            branches.append("taking" if taken else "waiting" if active else "done")
        elif directive in ("elif", "else", "endif"):
            if not branches:
                raise CompileError(place, directive, "found without a matching #if")
            if directive == "endif":
                branches.pop()
            elif branches[-1] != "waiting":
                branches[-1] = "done"
            elif directive == "else" or macros.holds(directive, rest, place):
                branches[-1] = "taking"
        elif not active or directive in ("", "version", "pragma", "extension"):
            continue
        elif directive == "define":
            macros.define(rest, place)
        elif directive == "undef":
            macros.known.pop(rest, None)
        elif directive == "line":
            numbers = [evaluate(part, place) for part in macros.expand(rest).split()]
            number, file = numbers[0] - 1, numbers[1] if len(numbers) > 1 else file
        elif directive == "error":
            raise CompileError(place, "", rest)
        else:
            raise CompileError(place, directive, "invalid directive name")
    if branches:
        raise CompileError(place, "if", "unexpected end of file found in conditional block")
    return lines
