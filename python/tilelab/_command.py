"""Starts the `tilelab` command, which the package holds."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).parent / "bin" / "tilelab", ["tilelab", *sys.argv[1:]])
