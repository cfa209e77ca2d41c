"""The `manymesh` command's arguments."""

import argparse
import errno
import io
import re
import sys
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

from manymesh.site.cache import printable, say, write_atomically
from manymesh.site.errors import CommandError
from manymesh.site.folders import EXPORT_RECORD, MAX_FILES, list_folder
from manymesh.site.server import ExportedSite, Server
from manymesh.site.site import Site, Subject

_DEFAULT_PORT = 8000
_SCENE_HELP = "a script, a gallery scene's name, a model, or a pack's zip or folder"


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows, a pipe has a narrow code page.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = make_parser().parse_args(argv)
    try:
        return int(arguments.run(arguments) or 0)
    except (CommandError, OSError) as error:
        say(f"manymesh: {error}")
        return 1
    except KeyboardInterrupt:
        return 130


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="manymesh", description="Draw many copies of a mesh in a web page, from Python."
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="show a scene, and reload it when a file is saved")
    serve.add_argument(
        "scene",
        nargs="?",
        metavar="SCENE",
        help=f"{_SCENE_HELP}; or an exported site; else the gallery",
    )
    serve.add_argument(
        "--port",
        type=_port,
        metavar="N",
        help=f"0 picks a free one (default: {_DEFAULT_PORT}, or a free one if that is taken)",
    )
    serve.add_argument("--no-open", action="store_true", help="do not open a browser")
    serve.set_defaults(run=_serve)

    export = commands.add_parser("export", help="write a scene as a static site or one HTML file")
    export.add_argument("scene", metavar="SCENE", help=_SCENE_HELP)
    export.add_argument(
        "folder",
        metavar="DIR|FILE.html",
        type=Path,
        help="a folder that is new, empty or exported before; or one file, which needs no server",
    )
    for option, effect in (
        ("--include", "publish these too, though the scene does not seem to use them"),
        ("--exclude", "leave these out"),
    ):
        text = f"{effect}: a file, a folder or a pattern such as '*.log'; may be repeated"
        export.add_argument(option, action="append", default=[], metavar="FILES", help=text)
    export.add_argument(
        "--url", type=_url, default="", help="where the site will be; link previews need it"
    )
    export.add_argument(
        "--no-browser", action="store_true", help="do not try the scene first, nor take a poster"
    )
    export.set_defaults(run=_export)

    shot = commands.add_parser("screenshot", help="save a picture of a scene")
    shot.add_argument("scene", metavar="SCENE", help=_SCENE_HELP)
    shot.add_argument("-o", "--output", type=_png, default="screenshot.png", metavar="FILE.png")
    _add_picture_options(shot)
    shot.add_argument(
        "--frames", type=_count, default=0, metavar="N", help="advance by N frames of 1/60 s first"
    )
    shot.add_argument("--transparent", action="store_true", help="leave the background clear")
    shot.add_argument(
        "--dpi",
        type=float,
        metavar="N",
        help="pixels per inch in print; without --scale, it sets the scale to N / 96",
    )
    shot.set_defaults(run=_screenshot, scale=None)

    record = commands.add_parser("record", help="save a video of a scene")
    record.add_argument("scene", metavar="SCENE", help=_SCENE_HELP)
    record.add_argument(
        "-o",
        "--output",
        type=Path,
        default="recording.mp4",
        metavar="FILE",
        help="an .mp4, a .webm, or a folder for PNGs (default: %(default)s)",
    )
    record.add_argument(
        "--seconds", type=float, metavar="S", help="default: up to the last keyframe, or else 5"
    )
    record.add_argument("--fps", type=float, default=30, metavar="N", help="default: %(default)s")
    _add_picture_options(record)
    record.set_defaults(run=_record)

    inspect = commands.add_parser("inspect", help="report on a model or pack, without a browser")
    inspect.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="a model (and a table of its copies), or packs' zips or folders and MTR's jar",
    )
    inspect.add_argument("--json", action="store_true", help="print JSON")
    inspect.set_defaults(run=_inspect)
    return parser


def _add_picture_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--size", type=_size, default="1280x720", metavar="WxH", help="default: %(default)s"
    )
    command.add_argument(
        "-p",
        "--param",
        type=_param,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a URL parameter, such as count=5000 or t=2.5; may be repeated",
    )
    command.add_argument(
        "--scale",
        type=float,
        default=1,
        metavar="X",
        help="the same picture, with X times the pixels each way",
    )


def _serve(arguments: argparse.Namespace) -> None:
    subject, site = Subject.named(arguments.scene), None
    if (mount := subject.mount) and not subject.entry and (mount.folder / EXPORT_RECORD).is_file():
        site = ExportedSite(mount.folder)
    elif mount and not mount.only:
        listing = list_folder(mount.folder)
        if not listing.complete:
            say(f"{mount.folder} is large: the page sees only its first {MAX_FILES:,} files.")
        for name, why in listing.left_out.items():
            if why.startswith("a link"):
                say(f"Not serving {name}: {why}.")
    with _listen(site or Site(subject, live=True), arguments.port, public=not mount) as server:
        url = server.url
        print(url, flush=True)
        what = "This is the exported site" if site else "Saving a file reloads the scene"
        say(f"{what}. Press Ctrl+C to stop.")
        if not arguments.no_open:
            # A terminal's browser blocks until it exits, and it needs the server meanwhile.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        server.serve_forever()


def _listen(site: Site | ExportedSite, port: int | None, *, public: bool) -> Server:
    try:
        return Server(site, _DEFAULT_PORT if port is None else port, public=public)
    except OSError as error:
        if port is None:
            return Server(site, 0, public=public)
        why = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise CommandError(f"cannot listen on port {port}: {why}; try --port 0") from None


def _export(arguments: argparse.Namespace) -> None:
    from manymesh.site.carried import PAGE_SUFFIXES
    from manymesh.site.export import export, export_page

    target, in_browser = arguments.folder, not arguments.no_browser
    options = {name: getattr(arguments, name) for name in ("include", "exclude")}
    if target.suffix.lower() not in PAGE_SUFFIXES or target.is_dir():
        print(export(arguments.scene, target, in_browser=in_browser, url=arguments.url, **options))
    elif arguments.url:
        raise CommandError("--url is for a site's link preview, and one HTML file has none")
    else:
        print(export_page(arguments.scene, target, in_browser=in_browser, **options))


def _screenshot(arguments: argparse.Namespace) -> None:
    from manymesh.site.driver import ScenePage
    from manymesh.site.pictures import check_size, in_page, picture, scale_for, with_dpi

    def take(page: ScenePage) -> None:
        page.step(arguments.frames)
        png = picture(page, arguments.transparent)
        write_atomically(arguments.output, with_dpi(png, arguments.dpi))
        for warning in page.warnings():
            say(printable(warning))

    size = arguments.size
    try:
        check_size(size, scale := scale_for(arguments.scale, arguments.dpi))
    except ValueError as error:
        raise CommandError(str(error)) from None
    in_page(
        Subject.named(arguments.scene), take, size=size, scale=scale, params=dict(arguments.param)
    )
    print(arguments.output)


def _record(arguments: argparse.Namespace) -> None:
    from manymesh.site.recording import Recording, record_subject

    output = arguments.output
    recording = Recording(output, arguments.seconds, arguments.fps, arguments.size, arguments.scale)
    try:
        recording.check()
    except ValueError as error:
        raise CommandError(str(error)) from None
    for warning in record_subject(Subject.named(arguments.scene), recording, dict(arguments.param)):
        say(printable(warning))
    print(output)


def _inspect(arguments: argparse.Namespace) -> int:
    from manymesh.cli.inspect import run

    return run(arguments.paths, as_json=arguments.json)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _url(text: str) -> str:
    if text and not re.fullmatch(r"https?://[^\s?#]+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not like https://example.org/orbits/")
    return text


def _png(text: str) -> Path:
    if not text.lower().endswith(".png"):
        raise argparse.ArgumentTypeError(f"{text!r} does not end in .png")
    return Path(text)


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)[xX×,](\d+)", text)
    if not match or not all(1 <= int(side) <= 8192 for side in match.groups()):
        raise argparse.ArgumentTypeError(f"{text!r} is not like 1280x720, from 1 to 8192 a side")
    return int(match[1]), int(match[2])


def _param(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not like count=5000")
    return name, value
