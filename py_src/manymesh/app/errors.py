"""Turns an exception into what the page says about it."""

import linecache
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from manymesh.app.script import ScriptError, ScriptRun
from manymesh.gpu.source import ShaderError
from manymesh.model.problems import FormatError
from manymesh.render.sets.budget import BudgetError, GpuMemoryError
from manymesh.scene.editing import IN_PAGE
from manymesh.scene.panels.params import ParameterError
from manymesh.scene.scene import contents_of

if TYPE_CHECKING:
    from traceback import FrameSummary, TracebackException

_PACKAGE_PARENT = str(Path(__file__).parents[2]) + os.sep
_MOST_PLACES = 6
_ONLY_IN_BROWSER = (
    "This script runs in the browser, which has NumPy, trimesh and the modules beside the script. "
    "To use other packages, end it with scene.show().wait() and run it with python."
)
BUDGET_MUST_BE = "budget must be 0, for none, or a whole number from {}"
TOO_LARGE = "The scene does not fit in the page"
_BAD_PARAMETER = "A parameter is not valid"


class Failure(NamedTuple):
    title: str
    message: str  # What is wrong, and then the user's own lines, the innermost first.
    details: str = ""  # The whole traceback.
    suspects: tuple[str, ...] = ()  # Parameters without which the scene may well start.


def describe(
    error: BaseException, run: ScriptRun | None = None, address: Mapping[str, str] | None = None
) -> Failure:
    """With an `address`, its parameters may be at fault."""
    given = address or {}

    def blamed(*names: str) -> tuple[str, ...]:
        return tuple(name for name in names if name in given)

    if isinstance(error, ParameterError):
        return Failure(_BAD_PARAMETER, str(error), suspects=blamed(error.name))
    if isinstance(error, BudgetError):
        message = f"{BUDGET_MUST_BE.format(error.least_bytes)}: {error}"
        return Failure(_BAD_PARAMETER, message, suspects=blamed("budget"))
    if isinstance(error, ScriptError):
        return Failure("There is nothing to show", str(error))
    if isinstance(error, MemoryError) or str(error).startswith("array is too big"):
        return Failure(TOO_LARGE, _why_too_large(error, run), suspects=blamed(*_own_names(run)))
    # The viewer's lines mean nothing to someone who has opened a file.
    script = run if run and run.page.opened is None else None
    if isinstance(error, FormatError) and script is None:
        return Failure("A file cannot be read", str(error), suspects=blamed("model", "pack"))

    import traceback

    report = traceback.TracebackException.from_exception(error)
    title, lines = "The scene raised an error", _statement(report)
    if isinstance(error, ShaderError | FormatError):
        is_shader = isinstance(error, ShaderError)
        title = "A shader does not compile" if is_shader else "A file cannot be read"
        lines = [str(error)]
    if script:
        own = [each for each in reversed(report.stack) if script.owns(each.filename)]
        lines += [*dict.fromkeys(map(_place, own))][:_MOST_PLACES]
        lines += _miscalled(error, script) if isinstance(error, TypeError) else ()
        lines += _glsl_places(error, script) if isinstance(error, ShaderError) else ()
        lines += [_ONLY_IN_BROWSER] if isinstance(error, ModuleNotFoundError) and IN_PAGE else ()
    suspects = _suspects(run, given, "\n".join(lines)) if run else {}
    if suspects:
        lines.append(f"The address sets {', '.join(map('='.join, suspects.items()))}.")
    message, details = (
        _shortened("\n".join(each), run) for each in (lines, ["".join(report.format())])
    )
    return Failure(title, message, details, tuple(suspects))


def _why_too_large(error: BaseException, run: ScriptRun | None) -> str:
    from manymesh.scene.heap import Need, TooLargeError, limit

    if isinstance(error, TooLargeError | GpuMemoryError):
        return str(error)
    said = f"The page ran out of memory. {str(error).rstrip('.')}".rstrip(". ") + "."
    if run and hasattr(run, "scene"):
        need = Need.of(each.store for each in contents_of(run.scene).members.values())
        return f"{said} {TooLargeError(need)}"
    return f"{said} {limit()}"


def _own_names(run: ScriptRun | None) -> list[str]:
    return [*run.params.declared] if run else []


def _statement(report: "TracebackException") -> list[str]:
    """A SyntaxError gives its place before its message."""
    lines = "".join(report.format_exception_only()).splitlines()
    start = next(index for index, line in enumerate(lines) if not line.startswith(" "))
    return [*lines[start:], *lines[:start]]


def _place(frame: "FrameSummary") -> str:
    import traceback

    return "".join(traceback.StackSummary.from_list([frame]).format()).rstrip()


def _line(filename: str, number: int) -> str:
    return f'  File "{filename}", line {number}\n    {linecache.getline(filename, number).strip()}'


def _miscalled(error: TypeError, run: ScriptRun) -> Iterator[str]:
    """A callback that takes the wrong arguments is never entered, so it is in no traceback."""
    import inspect

    for callback, arguments in run.callbacks():
        code = getattr(callback, "__code__", None)
        if code and str(error).startswith(f"{callback.__qualname__}() "):
            try:
                inspect.signature(callback).bind(*arguments)
            except TypeError:
                lines = enumerate(linecache.getlines(code.co_filename), 1)
                below = (
                    n for n, text in lines if n >= code.co_firstlineno and text.strip()[:1] != "@"
                )
                yield f"It is called as {callback.__name__}({', '.join(arguments)})."
                yield _line(code.co_filename, next(below, code.co_firstlineno))
                return


def _glsl_places(error: ShaderError, run: ScriptRun) -> Iterator[str]:
    """Where the script has the first line that the compiler quotes."""
    quoted = re.search(r"^    (\S.*)", str(error), re.M)
    for filename in run.files if quoted else ():
        for number, text in enumerate(linecache.getlines(filename), 1):
            if quoted and quoted[1] in text:
                yield _line(filename, number)
                return


def _suspects(run: ScriptRun, address: Mapping[str, str], message: str) -> dict[str, str]:
    """The script's parameters that the address sets; only those in the failing lines, if any."""
    given = {name: address[name] for name in run.params.declared if name in address}
    named = {
        name: text for name, text in given.items() if re.search(rf"\.{re.escape(name)}\b", message)
    }
    return named or given


def _shortened(text: str, run: ScriptRun | None) -> str:
    if run:
        text = text.replace(f'File "{run.path.parent}{os.sep}', 'File "')
    return text.replace(f'File "{_PACKAGE_PARENT}', 'File "').rstrip()


def as_exported(failure: Failure) -> Failure:
    """A file that the script found on its author's machine may not have been published."""
    if not re.search(r"(File|Module)NotFoundError|no such file|not a file", failure.message):
        return failure
    advice = "If that file was not published, export the scene again with --include and its name."
    return failure._replace(message=f"{failure.message}\n{advice}")
