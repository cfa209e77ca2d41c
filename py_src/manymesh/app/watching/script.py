"""The script of a page that watches another process."""

from manymesh.scene.panels.current import current_page

page = current_page()
scene = page.cache["mirror"].lend(page, page.parameters)
