"""The `frieze` command."""

import signal
import sys

from frieze import _native


def main() -> int:
    # Python's own handler would not act until the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["frieze", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
