"""URDF text for tests, and two robots that have every kind of joint between them."""

from pathlib import Path

import manymesh as mm
from manymesh.formats.files import FileSet
from manymesh.formats.readers import read_model
from manymesh.formats.steps import finish

FOLDER = Path(__file__).with_name("samples")


def link(name, shape='<box size="0.3 0.2 0.1"/>', more='<origin xyz="0.2 0 0"/>'):
    visual = f"<visual><geometry>{shape}</geometry>{more}</visual>" if shape else ""
    return f'<link name="{name}">{visual}</link>'


def joint(name, kind, parent, child, more=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{more}</joint>'


def urdf(*elements):
    return "\n".join(['<?xml version="1.0"?>', '<robot name="test">', *elements, "</robot>"])


def read(text, beside=None, name="robot.urdf"):
    files = {name: text, **(beside or {})}
    encoded = {n: each.encode() if isinstance(each, str) else each for n, each in files.items()}
    return finish(read_model(FileSet.of(encoded), name))


def sample(name):
    """The "crane" or the "drone"."""
    return mm.load(FOLDER / f"{name}.urdf")
