"""The screenshot comparison that users' tests and ours rely on."""

import numpy as np
import pytest

from manymesh.testing.pictures import assert_same_picture, pixels, save

GREY = np.full((20, 50, 3), 100, np.uint8)


def with_pixels(count, value):
    picture = GREY.copy()
    picture[0, :count, 1] = value
    return picture


def test_small_or_few_differences_pass_and_larger_ones_fail():
    assert_same_picture(with_pixels(50, 108), GREY)
    assert_same_picture(with_pixels(2, 255), GREY)
    for picture in (with_pixels(3, 109), with_pixels(3, 91)):
        with pytest.raises(AssertionError, match=r"3 pixels .* the worst by 9"):
            assert_same_picture(picture, GREY)


def test_a_failure_saves_both_pictures_and_marks_the_difference(tmp_path):
    with pytest.raises(AssertionError):
        assert_same_picture(with_pixels(5, 0), GREY, save_as=tmp_path / "x")

    assert (pixels(tmp_path / "x-actual.png") == with_pixels(5, 0)).all()
    assert (pixels(tmp_path / "x-expected.png") == GREY).all()
    assert (pixels(tmp_path / "x-diff.png") == (255, 0, 255)).all(axis=2).sum() == 5


def test_another_size_fails_with_both_sizes():
    with pytest.raises(AssertionError, match="is 50 x 10, but 50 x 20 was expected"):
        assert_same_picture(GREY[:10], GREY)


def test_a_missing_reference_fails_and_is_not_written(request, tmp_path, monkeypatch):
    monkeypatch.setattr(request.node, "path", tmp_path / "test_x.py")
    monkeypatch.setattr(request.config, "getini", lambda _: tmp_path / "output")
    monkeypatch.setattr(request.config.option, "update_references", False)
    assert_picture = request.getfixturevalue("assert_picture")
    monkeypatch.delattr(request.config, "getini")

    with pytest.raises(AssertionError, match="--update-references"):
        assert_picture(GREY, "grey")
    assert not (tmp_path / "references").exists()

    save(tmp_path / "output/grey-actual.png", tmp_path / "references/grey.png")
    assert_picture(GREY, "grey")
