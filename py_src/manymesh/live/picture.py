"""The output under a view that a Jupyter notebook saves: a picture of it.

It is an output of its own, since a host draws a widget anew whenever the widget's output changes,
and prefers even a dead widget to a picture. A live view hides it.
"""

import base64
import html
import re
import sys
import tempfile
import uuid
from pathlib import Path

from manymesh.scene.scene import Scene

_SIZE_PX = 800, 420
_DATA_URL = re.compile(r"data:(image/(?:png|jpeg));base64,([A-Za-z0-9+/]+=*)")
_NO_VIEW = (
    "If no view appears here, run this cell in a notebook whose server has anywidget installed. "
    "In a console, scene.show(port=8123) opens a tab."
)
_NO_PICTURE = (
    "This notebook was run without a browser. To get a picture of this scene, install manymesh's "
    "`browser` extra and Chromium, or run the cell in JupyterLab."
)
# In JupyterLab and nbconvert's pages, this hides the error of a widget that has lost its kernel.
_HIDE_DEAD_WIDGET = (
    "<style>.jp-OutputArea-child:has(+ * .manymesh-after-widget):not(:has(.manymesh-output))"
    "{ display: none }</style>"
)


class Picture:
    def __init__(self, follows_widget: bool) -> None:
        self.name = f"manymesh-{uuid.uuid4().hex}"  # Its display id, and its element's class.
        self.is_kept = False
        self._classes = self.name + " manymesh-after-widget" * follows_widget
        self._bundle = self._text(_NO_VIEW)

    def display(self, update: bool = False) -> None:
        display = sys.modules["IPython"].display.display
        display(self._bundle, raw=True, display_id=self.name, update=update)

    def keep(self, data_url: object) -> None:
        if found := isinstance(data_url, str) and _DATA_URL.fullmatch(data_url):
            image = f'<img class="{self._classes}" alt="A 3D scene" src="{data_url}">'
            self._bundle = {
                found[1]: found[2],
                "text/html": image + _HIDE_DEAD_WIDGET,
                "text/plain": "<A picture of a manymesh scene>",
            }
            self.is_kept = True
            self.display(update=True)

    def take(self, scene: Scene) -> None:
        """With a browser of its own, where no page can send one."""
        with tempfile.TemporaryDirectory() as folder:
            try:
                scene.screenshot(path := Path(folder, "view.png"), _SIZE_PX)
            except Exception as error:  # The rest of the notebook should still run.
                self._bundle = self._text(f"{_NO_PICTURE} ({error})")
                return self.display(update=True)
            self.keep("data:image/png;base64," + base64.b64encode(path.read_bytes()).decode())

    def _text(self, text: str) -> dict[str, str]:
        return {"text/html": f'<p class="{self.name}">{html.escape(text)}</p>', "text/plain": text}
