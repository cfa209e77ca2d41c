"""`python -m manymesh` is the `manymesh` command."""

import sys

from manymesh.cli.main import main

sys.exit(main())
