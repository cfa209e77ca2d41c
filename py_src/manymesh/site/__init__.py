"""Builds, serves and drives the page. Native only."""
