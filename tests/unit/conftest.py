"""Fixtures that several modules share."""

from app_kit import app

__all__ = ["app"]
