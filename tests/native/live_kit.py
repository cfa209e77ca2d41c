"""A host and its pages in one thread: each page is a real session, on MockGL."""

import sys
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))
from app_kit import App

from manymesh.app.address import Site
from manymesh.app.input import Input
from manymesh.app.mirror import NEEDS_LOAD, Mirror
from manymesh.app.panels import Panels
from manymesh.app.script import ScriptRun
from manymesh.app.session import Session
from manymesh.live.host import Host
from manymesh.live.sight import Sight
from manymesh.testing import MockGL


class Page(App):
    """It does what web/watching.js does."""

    def __init__(self, host, address=""):
        self.gl, self.history = MockGL(size=(400, 200)), []
        self.error = self.notice = self.query = self.fragment = ""
        self.session = Session(self.gl, Site(watches="demo"), self)
        self.session.resize(400, 200, 1.0)
        self.input, self.panels = Input(self.session), Panels(self.session)
        self.mirror = self.session.mirror = Mirror(self.session, lambda t: self.watcher.hear(t))
        self.scene, self._host, self._address = self.mirror.scene, host, address
        self.watcher, self.sight = None, Sight(host.scene.camera)
        self.reconnect()

    def reconnect(self):
        """What was on its way is lost."""
        if self.watcher:
            self.watcher.close()
            self.mirror.lose()
        self.inbox = []
        self.watcher = self._host.watch(self.inbox.append, self.sight)

    @contextmanager
    def acting(self):
        """Here the page shares `mm.page` with the process, and must give it back."""
        yield self.input
        ScriptRun.vacate()

    def frame(self, dt=0.0):
        with self.acting():
            outcomes = [self.mirror.receive(self.inbox.pop(0)) for _ in [*self.inbox]]
            if any(each & NEEDS_LOAD for each in outcomes):
                is_first = self._address is not None
                self.session.navigate(self._address) if is_first else self.session.reload()
                self._address = None
            self.session.frame(dt)
            self.mirror.report_camera()
            if outcomes:
                self.mirror.ask_for_more()


class Shown:
    def __init__(self, scene):
        self.scene, self.host, self.pages = scene, Host(scene).share(), []

    def open(self, address=""):
        self.pages.append(Page(self.host, address))
        self.sync()
        return self.pages[-1]

    def round(self):
        """Returns how long the host would sleep."""
        return self.host._round()

    def sync(self, dt=0.0):
        for _ in range(2):
            self.round()
            for page in self.pages:
                page.frame(dt)

    def close(self):
        self.host.close()
        for page in self.pages:
            page.session.close()
