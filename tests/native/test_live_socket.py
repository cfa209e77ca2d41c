"""`scene.show` in this process, with a plain client in place of the page."""

import asyncio
import http.client
import multiprocessing
import os
import socket
import stat
import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from relay import Relay
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))
from drawn import cube

import manymesh as mm
from manymesh.live import socket as live_socket
from manymesh.live import tokens
from manymesh.testing import load_scene
from manymesh.wire.packet import unpack
from manymesh.wire.receiver import Receiver
from manymesh.wire.values import Decoder

TIMEOUT_S = 120


@pytest.fixture(autouse=True)
def own_tokens(monkeypatch, tmp_path):
    monkeypatch.setattr(tokens, "cache_dir", lambda: tmp_path)


@pytest.fixture
def scene():
    return mm.Scene()


@pytest.fixture
def view(scene):
    view = scene.show(open=False)
    yield view
    view.close()


def watch(view, **options):
    url = view.url.replace("http", "ws", 1) + "watch"
    return connect(url, open_timeout=TIMEOUT_S, proxy=None, max_size=None, **options)


def get(view, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(view.url).netloc, timeout=TIMEOUT_S)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status


def receive(client, receiver):
    message = receiver.decoder.decode(unpack(client.recv(TIMEOUT_S)))
    receiver.apply(message["scene"])
    return message["page"]


def test_it_answers_only_its_own_address(view):
    path = urlsplit(view.url).path
    assert len(path) > 20 and path.endswith("/")
    assert get(view, path) == get(view, path + "player.js?v=1") == 200
    assert (
        get(view, path, Host="localhost:9000", Origin="http://localhost:9000") == 200
    )  # A tunnel.
    for wrong in "/", "/index.html", path[:-2] + "/", path[:-1], "/%C3%A9/":
        assert get(view, wrong) == 403
    assert get(view, path, Host="example.org") == get(view, path, Host="localhost.example") == 403
    assert get(view, path + "../pyproject.toml") == get(view, path + "scene/a.py") == 404
    for origin in "http://example.org", "http://127.0.0.1:1", "null":
        with pytest.raises(InvalidStatus, match="403"):
            watch(view, origin=origin)


@pytest.mark.parametrize(
    "message", [b"bytes", "[1]", "x" * 100_000], ids=["bytes", "list", "large"]
)
def test_a_bad_message_ends_only_its_own_connection(view, message):
    with watch(view) as good, watch(view) as bad:
        bad.send(message)
        with pytest.raises(ConnectionClosed, match=r"100[89]"):
            for _ in range(2):
                bad.recv(TIMEOUT_S)
        assert receive(good, Receiver(mm.Scene(), Decoder()))["whole"]


def test_neither_a_page_nor_a_callback_sees_half_an_edit(scene, view):
    first, second = (scene.add(cube(), position=np.zeros((5000, 3))) for _ in range(2))
    seen, done = [], threading.Event()

    @scene.on_key
    def look(key):
        with scene.atomic():
            values = {*first.position.ravel(), *second.position.ravel()}
            seen.append((len(values), threading.current_thread().name))

    def simulate():
        step = 0
        while not done.is_set():
            with scene.atomic():
                first.position = second.position = np.full((5000, 3), step := step + 1)

    loop, receiver = threading.Thread(target=simulate), Receiver(mm.Scene(), Decoder())
    loop.start()
    with watch(view) as client:
        try:
            for _ in range(15):
                receive(client, receiver)
                assert len(np.unique([each.position for each in receiver.scene.sets])) == 1
                client.send('["key", "a"]')
                client.send('["ready"]')
            receive(client, receiver)
        finally:
            done.set()
            loop.join()
        first.position = (-1, 0, 0)
        view.close()  # The last state goes without being asked for.
        assert receive(client, receiver)["ended"]
    assert receiver.scene.sets[0].position[0, 0] == -1
    assert seen == [(1, "manymesh")] * 15


def test_a_callback_may_end_the_wait_and_the_port_is_free_again(scene, view):
    assert scene.show(open=False) is view
    scene.on_key(lambda key: view.close())
    with watch(view) as client:
        client.send('["key", "q"]')
        view.wait()
    port = urlsplit(view.url).port
    again = scene.show(open=False, port=port)
    assert urlsplit(again.url).port == port and again.url != view.url
    with scene.atomic(), pytest.raises(RuntimeError, match="outside any callback"):
        again.wait()
    again.close()


def test_it_makes_no_loop_of_the_kind_that_takes_over_signals_on_windows(scene, monkeypatch):
    monkeypatch.setattr(asyncio, "new_event_loop", lambda: pytest.fail("the system's own kind"))
    view = scene.show(open=False)
    assert isinstance(view._server._loop, asyncio.SelectorEventLoop)
    assert get(view, urlsplit(view.url).path) == 200
    view.close()


def test_a_chosen_port_keeps_its_address_in_a_file_that_only_its_owner_reads(scene, view, tmp_path):
    view.close()
    assert not (tmp_path / "tokens").exists()

    def address():
        again = scene.show(open=False, port=view.port)
        again.close()
        return again.url

    first, path = address(), tmp_path / f"tokens/{view.port}"
    assert address() == first and path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o644)
    assert (second := address()) != first and path.stat().st_mode & 0o777 == 0o600
    path.write_text("")
    assert len(address()) == len(first) and address() != second


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_worker_keeps_neither_the_port_nor_a_page(scene, view):
    with watch(view) as client:
        client.recv(TIMEOUT_S)
        descriptors = [each.transport.get_extra_info("socket") for each in view._server._outboxes]
        descriptors = [each.fileno() for each in (*descriptors, view._server._listener)]
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert not any(stat.S_ISSOCK(each.st_mode) for each in pool.map(os.fstat, descriptors))
            view.close()
            scene.show(open=False, port=view.port).close()


def test_closing_waits_for_a_slow_page_while_it_reads_and_gives_up_on_one_that_has_stopped(
    scene, view, monkeypatch
):
    monkeypatch.setattr(live_socket, "_STALLED_S", 1.5)
    scene.add_points(np.random.default_rng(0).random((300_000, 3)))
    with closing(Relay(view.url, bytes_per_s=3e6)) as relay, socket.socket() as stalled:
        stalled.connect(("127.0.0.1", view.port))
        stalled.sendall(
            f"GET {urlsplit(view.url).path}watch HTTP/1.1\r\nHost: localhost\r\n"
            "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode()
        )
        assert b" 101 " in stalled.recv(100)
        with watch(relay, max_queue=None) as client:
            while relay.bytes_to_page < 1e5:
                time.sleep(0.01)
            view.close()
            assert relay.bytes_to_page > 7.2e6
            receiver = Receiver(mm.Scene(), Decoder())
            assert receive(client, receiver)["whole"] and receive(client, receiver)["ended"]


def test_a_callback_never_runs_within_a_line_that_edits_a_field(scene, view):
    dots, clicks = scene.add_points(np.zeros((20_000, 3))), []
    scene.on_click(lambda hit: clicks.append(dots.append(position=(0, 0, 0))))
    with watch(view) as client:
        client.recv(TIMEOUT_S)
        for click in range(30):
            client.send('["click", null]')
            while len(clicks) <= click:
                dots.position[:, 1] += 1
                dots.position = dots.position + np.cos(dots.position[:, :1])
    assert len(dots) == 20_030


def test_a_port_that_is_in_use_is_named(scene):
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(OSError, match="in use"):
        scene.show(open=False, port=other.getsockname()[1])
    with pytest.raises(ValueError, match="port must be"):
        scene.show(port=70_000)


def test_show_warns_of_what_cannot_cross(scene):
    scene.add_pass(lambda frame: None)
    with pytest.warns(UserWarning, match="add_pass") as caught:
        scene.show(open=False).close()
    assert [each.filename for each in caught] == [__file__]


def test_under_load_scene_it_does_nothing(tmp_path):
    (script := tmp_path / "a.py").write_text(
        "import manymesh as mm\nscene = mm.Scene()\nview = scene.show()\nview.wait()\n"
        "assert view.url == ''"
    )
    assert isinstance(load_scene(script), mm.Scene)
