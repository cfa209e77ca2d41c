"""The script of a page that watches another process."""

from manymesh.scene.panels import page, params

assert params.current
scene = page.current.cache["mirror"].lend(page.current, params.current)
