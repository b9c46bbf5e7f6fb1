"""The program that the package holds, and the ``tracemend-cli`` command that starts it."""

import os
import signal
import sys
from pathlib import Path

PROGRAM = Path(__file__).with_name("bin") / "tracemend-cli"


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])
