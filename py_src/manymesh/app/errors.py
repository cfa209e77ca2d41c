"""Turns an exception into what the page says about it."""

import os
from pathlib import Path
from typing import NamedTuple

from manymesh.app.script import ScriptError
from manymesh.gpu.source import ShaderError
from manymesh.model.problems import FormatError
from manymesh.scene.params import ParameterError

_APP = str(Path(__file__).parent) + os.sep
_PACKAGE_PARENT = str(Path(__file__).parents[2]) + os.sep


class Failure(NamedTuple):
    title: str
    message: str


def describe(error: BaseException, script: Path | None = None, opened: bool = False) -> Failure:
    """`opened` says that the script is the viewer, whose lines mean nothing to its user."""
    if isinstance(error, ParameterError):
        return Failure("A parameter is not valid", str(error))
    if isinstance(error, ScriptError):
        return Failure("There is nothing to show", str(error))
    if isinstance(error, ShaderError):
        return Failure("A shader does not compile", str(error))
    if isinstance(error, FormatError):
        text = str(error) if opened or script is None else _traceback(error, script)
        return Failure("A file cannot be read", text)
    return Failure("The scene stopped with an error", _traceback(error, script))


def _traceback(error: BaseException, script: Path | None) -> str:
    import traceback

    folder = f"{script.parent}{os.sep}" if script else _APP
    report = traceback.TracebackException.from_exception(error)
    frames = [
        frame
        for frame in report.stack
        if not frame.filename.startswith((_APP, "<frozen importlib"))
    ]
    own = [index for index, frame in enumerate(frames) if frame.filename.startswith(folder)]
    if own:
        # These are how a library refuses its input; its own frames would bury the user's line.
        refused = isinstance(error, ValueError | IndexError | KeyError | OSError)
        frames = frames[own[0] : own[-1] + 1 if refused else None]
    elif isinstance(error, SyntaxError):  # It carries its own place.
        frames = []
    if frames or isinstance(error, SyntaxError):
        report.stack = traceback.StackSummary.from_list(frames)
    text = "".join(report.format()).rstrip()
    return text.replace(f'File "{folder}', 'File "').replace(f'File "{_PACKAGE_PARENT}', 'File "')
