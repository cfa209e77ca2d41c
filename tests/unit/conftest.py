"""Fixtures that several modules share."""

import pytest
from app_kit import app
from guide_kit import chart

from manymesh.scene.sets import large

__all__ = ["app", "chart"]


@pytest.fixture
def small_pieces(monkeypatch):
    """Sets of some hundreds then go the way of those of millions."""
    sizes = {"PIECE_ROWS": 128, "LARGE_ROWS": 256, "MEDIUM_ROWS": 32, "SAMPLE_ROWS": 64}
    for name, rows in sizes.items():
        monkeypatch.setattr(large, name, rows)
