"""Runs a command until standard input closes, which happens however the parent ends."""

import contextlib
import os
import subprocess
import sys
import threading

GRACE_SECONDS = 20


def _stop_at_end_of_input(child: subprocess.Popen[bytes]) -> None:
    os.read(0, 1)
    child.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(GRACE_SECONDS)
    child.kill()


if __name__ == "__main__":
    server = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, close_fds=False)
    threading.Thread(target=_stop_at_end_of_input, args=[server], daemon=True).start()
    sys.exit(server.wait())
