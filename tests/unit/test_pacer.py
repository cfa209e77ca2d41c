"""The page's choice of a draw budget, on imagined devices whose frames take known times."""

from statistics import mean
from typing import NamedTuple

import pytest

from manymesh.app import pacer
from manymesh.app.pacer import Pacer
from manymesh.render.frame import Work


class Device(NamedTuple):
    primitives_per_s: float
    pixels_s: float = 0.002  # With every effect, at full resolution.
    fixed_s: float = 0.001

    def seconds(self, primitives, effects_off=(), resolution=1.0):
        pixels_s = self.pixels_s * resolution**2 / 1.5 ** len(effects_off)
        return self.fixed_s + pixels_s + primitives / self.primitives_per_s


@pytest.fixture(autouse=True)
def no_pause_before_finishing(monkeypatch):
    monkeypatch.setattr(pacer, "_REST_S", -1)


def moving(chooser, device, total, frames=200):
    """The kind and the time of each frame."""
    log = []
    for _ in range(frames):
        allowed = chooser.allowance(False)
        if total <= allowed.whole:
            work, seconds = Work("whole", total, 0), device.seconds(total)
        else:
            drawn = int(min(total, 0.9 * allowed.draft))
            work = Work("draft", drawn, 0, (5e5 / drawn) ** 0.5 * (drawn < total))
            seconds = device.seconds(drawn, allowed.effects_off, allowed.resolution)
        chooser.judge(chooser.note(work), seconds)
        log.append((work.kind, seconds))
    return log


def finishing(chooser, device, total):
    """The time of each frame."""
    times = []
    while total > 0:
        drawn = int(chooser.allowance(False).instalment)
        times.append(device.seconds(drawn))
        chooser.judge(chooser.note(Work("instalment", drawn, 0)), times[-1])
        total -= drawn
    return times


@pytest.mark.parametrize("is_software", [False, True])
@pytest.mark.parametrize("speed", [1e6, 3e7, 5e8])
def test_a_heavy_scene_settles_near_30_frames_a_second_with_all_its_pixels(is_software, speed):
    chooser = Pacer(is_software)
    kinds, times = zip(*moving(chooser, Device(speed), 60_000_000)[-100:], strict=True)
    assert set(kinds) == {"draft"} and 1 / 45 < mean(times) < 1 / 26
    assert chooser.allowance(False).resolution == 1


def test_a_scene_that_holds_20_frames_a_second_is_never_drafted_even_after_stalls():
    chooser, device = Pacer(False), Device(1e8)
    for _ in range(3):
        assert {kind for kind, _ in moving(chooser, device, 4_000_000, 20)} == {"whole"}
        chooser.judge(chooser.note(Work("whole", 4_000_000, 0)), 1.0)
    for compiles in range(1, 9):
        chooser.judge(chooser.note(Work("whole", 4_000_000, 0, compiles=compiles)), 1.0)
    assert chooser.allowance(False).whole >= 4_000_000


def test_a_fast_gpu_soon_draws_whole_what_was_drafted_on_a_guess():
    assert {kind for kind, _ in moving(Pacer(False), Device(3e9), 100_000_000)[40:]} == {"whole"}


def test_it_tries_the_whole_if_only_the_sampling_of_a_rewritten_set_is_slow():
    chooser = Pacer(True)
    for _ in range(12):
        chooser.judge(chooser.note(Work("draft", 30_000, 0.05, 5)), 0.004)
    assert chooser.allowance(False).whole > 2_000_000


def test_a_light_scene_that_is_slow_for_its_pixels_gives_up_effects_and_no_instances():
    chooser = Pacer(False)
    kind, seconds = moving(chooser, Device(1e8, pixels_s=0.12), 50_000)[-1]
    allowed = chooser.allowance(False)
    assert kind == "draft" and seconds < 1 / 26
    assert "bloom" in allowed.effects_off and 0.9 * allowed.draft >= 40_000


def test_finishing_keeps_its_frames_short_unless_it_would_never_end():
    quick = finishing(Pacer(True), Device(1e6), 5_000_000)
    assert max(quick[5:]) < 1 / 26 and sum(quick) < 6
    assert sum(finishing(Pacer(True), Device(1e6, fixed_s=0.05), 5_000_000)) < 11


def test_a_frame_is_long_if_it_draws_far_too_much_or_makes_large_buffers():
    is_long = Pacer(is_software=True).is_long
    assert is_long(Work("whole", 2_000_000, 0)) and not is_long(Work("whole", 300_000, 0))
    assert is_long(Work("nothing", 0, 0, allocated_bytes=400_000_000))
    assert not is_long(Work("draft", 40_000, 0, allocated_bytes=1_000_000))
