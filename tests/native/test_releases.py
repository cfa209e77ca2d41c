"""What a release promised still holds.

The last release has a folder in releases/. A line of it changes only together with an upgrade step
in docs/changelog.md, or if that release's manual had the name only as a word for something else.
test_manual_samples.py runs its samples.
"""

from pathlib import Path
from unittest.mock import Mock

import public_names
import pytest

from manymesh.app.address import Site
from manymesh.app.session import Session
from manymesh.cli.main import make_parser
from manymesh.testing import MockGL

RELEASES = sorted(Path(__file__).with_name("releases").iterdir())


def promised(file):
    lines = (line for each in RELEASES for line in (each / file).read_text("utf-8").splitlines())
    return list(dict.fromkeys(lines))


def test_every_released_name_takes_the_same_calls():
    broken = {line: found for line in promised("names.txt") if (found := public_names.breaks(line))}
    assert not broken


@pytest.mark.parametrize(
    "line",
    [
        "camera.zoom(amount)",
        "camera.zoom()",
        "camera.zoom(factor=1)",
        "camera.zoom(factor, *, smooth=False)",
        "camera.frame(bounds, aspect=2)",
        "manymesh.rail.DOOR_SECONDS = 3",
    ],
)
def test_a_break_would_be_noticed(line):
    assert public_names.breaks(line)


@pytest.mark.parametrize("command", promised("commands.txt"))
def test_a_released_command_line_is_understood(command):
    assert not make_parser().parse_known_args(command.split())[1]


@pytest.mark.parametrize("address", promised("addresses.txt"))
def test_a_released_address_opens_without_a_notice(address):
    host = Mock()
    session = Session(MockGL(), Site(), host)
    try:
        assert session.navigate(address), session.failure
    finally:
        session.close()
    assert not any(call.args[0] for call in host.notify.call_args_list)
