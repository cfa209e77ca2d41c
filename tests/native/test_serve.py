"""What the server gives out, and how `manymesh serve` behaves."""

import http.client
import json
import os
import socket
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest

from manymesh.cli.main import main
from manymesh.site import chromium, folders
from manymesh.site.cache import write_atomically
from manymesh.site.export import export
from manymesh.site.server import Server, serving
from manymesh.site.site import Site, Subject

ROOT = Path(__file__).resolve().parents[2]
ODD_NAME = "modèles/50% #1 & ?.obj"


def get(base, path, **headers):
    """Sends the path as it is; a higher-level client would tidy its dots away."""
    connection = http.client.HTTPConnection(urlsplit(base).netloc)
    connection.request("GET", urlsplit(base).path[:-1] + path, headers=headers)
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    parent = tmp_path_factory.mktemp("serve")
    (parent / "private.txt").write_text("private")
    folder = parent / "my scene"
    for name in (".env", ".git/config", "env/pyvenv.cfg", "env/lib/a.py", "sub/.token", "a.py~"):
        write_atomically(folder / name, b"private")
    for name in ("scene.py", "pack.zip", ODD_NAME):
        write_atomically(folder / name, name.encode())
    (folder / "outside.txt").symlink_to(parent / "private.txt")
    (folder / "parent").symlink_to(parent)
    (folder / "alias.txt").symlink_to(folder / ".env")
    (folder / "inside.py").symlink_to(folder / "scene.py")
    (folder / "sub/again").symlink_to(folder)
    (folder / "dangling").symlink_to(folder / "nothing")
    return folder


@pytest.fixture(scope="module")
def base(folder):
    with serving(Site(Subject.named(folder / "scene.py"), live=True)) as url:
        yield url


def test_the_page_sees_the_scene_folder_without_its_private_files(base):
    site = json.loads(get(base, "/site.json").body)

    assert site["script"] == "/scene/scene.py"
    assert {url for url in site["files"] if url.startswith("scene/")} == {
        *("scene/scene.py", "scene/inside.py", "scene/pack.zip", f"scene/{ODD_NAME}")
    }
    assert get(base, quote(f"/scene/{ODD_NAME}")).body == ODD_NAME.encode()


@pytest.mark.parametrize(
    "path",
    [
        *("/scene/.env", "/scene/%2eenv", "/scene/.git/config", "/scene/sub/.token"),
        *("/scene/env/lib/a.py", "/scene/outside.txt", "/scene/parent/private.txt"),
        *("/scene/alias.txt", "/scene/../private.txt", "/scene/%2e%2e/private.txt"),
        *("/scene/..%5cprivate.txt", "/../pyproject.toml", "/scene/", "/scene/%00", "/scene/%ff"),
        *("/vendor/three/../../x", "/runtime/index.json"),
    ],
)
def test_nothing_else_is_served(base, path):
    assert get(base, path).status == 404


def test_the_server_is_for_this_machine_only(base):
    assert get(base, "/site.json", Host="scene.invalid").status == 403
    assert get(base, "/site.json", Host="localhost:9").status == 200
    with Server(None) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"


def test_another_account_cannot_guess_the_address(base, folder):
    origin, token = base[:-1].rsplit("/", 1)
    for start in "", "/" + token[:-1], "/%ff", "/" + token.swapcase():
        for path in "/", "/site.json", "/files.json", "/scene/scene.py":
            answer = get(origin + "/", start + path)
            assert answer.status == 403 and token.encode() not in answer.body
    with Server(None) as another:
        assert len(token) >= 22 and another.token != token


def test_modules_and_webassembly_have_their_types(base):
    runtime = json.loads(get(base, "/site.json").body)["pyodide"]

    assert get(base, f"/{runtime}pyodide.asm.wasm").headers["Content-Type"] == "application/wasm"
    assert "javascript" in get(base, f"/{runtime}pyodide.mjs").headers["Content-Type"]
    assert "text/html" in get(base, "/?scene=cubes").headers["Content-Type"]


def test_saving_adding_and_deleting_show_in_the_file_table(base, folder):
    def stamp():
        return json.loads(get(base, "/files.json").body).get("scene/new.csv", [0, None])[1]

    (folder / "new.csv").write_text("1")
    first = stamp()
    (folder / "new.csv").write_text("12")
    second = stamp()
    assert get(base, "/scene/new.csv").body == b"12"
    (folder / "new.csv").unlink()

    assert len({first, second, None}) == 3
    assert stamp() is None
    assert get(base, "/scene/new.csv").status == 404


def test_a_model_or_an_archive_comes_alone_and_a_folder_whole(folder):
    model = Subject.named(folder / ODD_NAME)
    archive = Subject.named(folder / "pack.zip")
    whole = Subject.named(folder / "modèles")

    assert (model.script, model.opened) == (None, "/scene/50% #1 & ?.obj")
    assert list(archive.mount.files()) == ["scene/pack.zip"]
    assert (whole.opened, list(whole.mount.files())) == ("/scene/modèles", [f"scene/{ODD_NAME}"])


@pytest.mark.parametrize(
    ("model", "text", "used"),
    [
        ("a.obj", "v 0 0 0\n" * 150_000 + "mtllib 木.mtl", ["木.mtl", "textures/Wood 1.png"]),
        ("b.obj", "mtllib renamed.mtl ../up.mtl\nusemtl a", ["b.mtl"]),
        ("a.gltf", '{"uri": "wood%201.png", "uri": ".netrc"}', ["textures/Wood 1.png"]),
        ("a.bbmodel", '{"name": "taxes", "path": "C:\\\\a_0.jpg"}', ["a_0.jpg"]),
        ("a.ply", "comment TextureFile <this>_0.jpg", ["a_0.jpg"]),
        ("a.ply", "element multi_texture_face 1", ["a_0.jpg"]),
        ("a.csv", "x,y,z", []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_model_is_served_with_only_what_it_uses(tmp_path, model, text, used):
    for name in "../up.mtl", "taxes", ".netrc", "b.mtl", "a_0.jpg", "textures/Wood 1.png":
        write_atomically(tmp_path / "home" / name, b"1")
    (tmp_path / "home/木.mtl").write_text("map_Kd -s 1 1 D:\\art\\wood 1.png")
    (tmp_path / "home" / model).write_bytes(text.encode("cp932"))

    served = Subject.named(tmp_path / "home" / model).mount.files()

    assert set(served) == {f"scene/{name}" for name in (model, *used)}


def test_a_huge_folder_keeps_its_top_files(tmp_path, monkeypatch):
    for name in ("a/1", "a/2", "a/3", "a/4", "scene.py"):
        write_atomically(tmp_path / name, b"")
    monkeypatch.setattr(folders, "MAX_FILES", 3)

    listing = folders.list_folder(tmp_path)

    assert (list(listing.files), listing.complete) == (["scene.py", "a/1", "a/2"], False)


def test_a_junction_is_a_link_though_it_says_otherwise(folder, monkeypatch):
    class Junction:
        def __init__(self, entry):
            self.name, self.path, self.is_dir = entry.name, entry.path, entry.is_dir
            self.is_file = entry.is_file
            self.is_symlink = lambda: entry.is_symlink() and not entry.is_dir()

    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: nullcontext(map(Junction, [*scandir(path)])))

    assert folders.list_folder(folder).left_out["parent"] == "a link that leads out of the folder"


@pytest.mark.parametrize(
    ("variable", "program"),
    [
        ("PROGRAMFILES(X86)", "Microsoft/Edge/Application/msedge.exe"),
        ("LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
        ("HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
    ],
)
def test_edge_and_a_users_own_chrome_are_found(tmp_path, monkeypatch, variable, program):
    write_atomically(tmp_path / program, b"")
    (tmp_path / program).chmod(0o755)
    monkeypatch.delenv("MANYMESH_CHROMIUM", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv(variable, str(tmp_path))

    assert chromium.find_chromium() == tmp_path / program


def test_serve_previews_an_export(tmp_path):
    export("cubes", tmp_path)
    command = [sys.executable, ROOT / "serve.py", tmp_path, "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert get(url, "/site.json").body == (tmp_path / "site.json").read_bytes()
            assert "javascript" in get(url, "/manymesh.js").headers["Content-Type"]
            assert get(url, "/files.json").status == 404
            assert urlsplit(url).path != "/"
        finally:
            server.terminate()


def test_a_missing_scene_lists_the_gallery(capsys):
    assert main(["serve", "nothing.py"]) == 1
    message = capsys.readouterr().err
    assert "nothing.py" in message and "asteroids" in message


def test_a_port_in_use_gives_the_way_out(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--no-open", "--port", str(taken.getsockname()[1])]) == 1
    assert "it is in use; try --port 0" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [
        "serve --port 70000",
        "export cubes site --url example.org",
        "screenshot cubes --size 0x5",
        "screenshot cubes -p count",
        "screenshot cubes -o picture.jpg",
        "screenshot cubes --frames 1.5",
    ],
)
def test_a_bad_option_is_named(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert repr(arguments.split()[-1]) in capsys.readouterr().err


@pytest.mark.parametrize("scene", ["cubes", "a.obj", "a.py"])
def test_serve_py_needs_no_package_and_once_cached_no_program(base, scene, tmp_path, monkeypatch):
    for name, text in {"a.py": "'a.obj'", "a.obj": "mtllib é.mtl", "é.mtl": ""}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.setenv("PATH", "")
    # -S hides site-packages: no NumPy, and no pip to download with.
    command = [sys.executable, "-S", ROOT / "serve.py", scene, "--port", "0", "--no-open"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            site = json.loads(get(url, "/site.json?count=5").body)
        finally:
            server.terminate()

    assert url.endswith("/")
    if scene == "cubes":
        assert (urlsplit(url).path, site["scene"]) == ("/", "cubes")
    else:
        assert urlsplit(url).path != "/" and "scene/é.mtl" in site["files"]
