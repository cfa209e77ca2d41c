#!/usr/bin/env python3
"""`manymesh serve` from a bare clone: python3 serve.py [SCENE] [--port N] [--no-open]"""

import sys
from pathlib import Path

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (an older Python must get this far)
        sys.exit("manymesh needs Python 3.11 or later, and this is " + sys.version.split()[0])
    sys.path.insert(0, str(Path(__file__).resolve().parent / "py_src"))
    from manymesh.cli.main import main

    sys.exit(main(["serve", *sys.argv[1:]]))
