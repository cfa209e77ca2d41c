"""What `scene.save` does with the file that it replaces, and with pandas' keys."""

import os

import numpy as np
import pandas as pd
import pytest

import manymesh as mm

needs_posix = pytest.mark.skipif(os.name != "posix", reason="It needs modes and links.")


def scene_at(seconds):
    scene = mm.Scene()
    scene.time = seconds
    return scene


@needs_posix
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_saving_through_a_link_replaces_its_target_and_keeps_the_mode(tmp_path, mode):
    scene_at(1).save(target := tmp_path / "runs/a.mmscene")
    target.chmod(mode)
    (link := tmp_path / "latest.mmscene").symlink_to("runs/a.mmscene")

    scene_at(2).save(link)

    assert link.is_symlink() and mm.Scene.load(target).time == 2
    assert target.stat().st_mode & 0o777 == mode
    assert [*target.parent.iterdir()] == [target]


@needs_posix
def test_a_link_to_a_pipe_is_written_into(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "a.mmscene").symlink_to(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        scene_at(1).save(link)
        assert reader.read(2) == b"PK" and pipe.is_fifo()


def test_a_read_only_file_is_left_alone(tmp_path):
    scene_at(1).save(path := tmp_path / "a.mmscene")
    path.chmod(0o444)
    with pytest.raises(PermissionError) as raised:
        scene_at(2).save(path)
    assert raised.value.filename == str(path)
    assert mm.Scene.load(path).time == 1 and [*tmp_path.iterdir()] == [path]


@pytest.mark.parametrize("name", ["folder.mmscene", "file/a.mmscene"])
def test_an_error_names_the_file_that_was_asked_for(tmp_path, name):
    (tmp_path / "folder.mmscene").mkdir(), (tmp_path / "file").touch()
    with pytest.raises(OSError) as raised:
        scene_at(1).save(tmp_path / name)
    assert str(raised.value).endswith(f": {str(tmp_path / name)!r}")
    assert "partial" not in str(raised.value)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_timestamps_a_nanosecond_apart_stay_different_keys(tmp_path, zone):
    stamps = pd.Series([*pd.date_range("2024-03-01", periods=3, freq="ns", tz=zone), pd.NaT])
    scene = mm.Scene()
    ids = scene.add_points(np.zeros((4, 3)), keys=stamps).ids
    scene.save(tmp_path / "a.mmscene")
    assert mm.Scene.load(tmp_path / "a.mmscene").sets[0].ids_of(stamps).tolist() == ids.tolist()
