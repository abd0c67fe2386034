"""A server process on loopback that never outlives this one."""

import contextlib
import errno
import itertools
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path

from headrace.errors import HeadraceError

LOOPBACK = "127.0.0.1"
_START_SECONDS = 180
_STRETCH = 500
_turns = itertools.count(secrets.randbelow(_STRETCH))


def free_port(wanted: int = 0) -> int:
    """The wanted port, or any for 0. Raises OSError if it is taken."""
    # The system's own choice could go to an outgoing connection before the server binds it. These lie below
    # that range, in a stretch of this process's own.
    own = (10_000 + os.getpid() % 40 * _STRETCH + next(_turns) % _STRETCH for _ in range(_STRETCH))
    for port in [wanted] if wanted else own:
        with contextlib.suppress(OSError), socket.create_server((LOOPBACK, port)):
            return port
    raise OSError(errno.EADDRINUSE, "the port is taken")


class Server(ABC):
    name: str

    def __init__(self, folder: Path, port: int = 0) -> None:
        self.folder, self.port = folder, port or free_port()
        self.log = folder / "server.log"
        self.keeper: subprocess.Popen[bytes] | None = None
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    @abstractmethod
    def prepare(self) -> list[str]:
        """Write the configuration, and give the command."""

    def start(self, holding: tuple[int, ...] = ()) -> None:
        """`holding` are descriptors that stay open until the server is gone."""
        command = [sys.executable, "-IS", str(Path(__file__).with_name("keeper.py")), *self.prepare()]
        with self.log.open("wb") as log:
            # A session of its own keeps Ctrl-C from the server, so that the worker can commit first.
            self.keeper = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=holding,
                start_new_session=True,
            )

    def answers(self) -> bool:
        with contextlib.suppress(OSError), socket.create_connection((LOOPBACK, self.port), 1):
            return True
        return False

    def wait_until_ready(self) -> None:
        assert self.keeper
        deadline = time.monotonic() + _START_SECONDS
        while not self.answers():
            if self.keeper.poll() is not None or time.monotonic() > deadline:
                ending = " | ".join(self.log.read_text(errors="replace").splitlines()[-8:])
                raise HeadraceError(f"{self.name} did not start. {self.log} ends: {ending}")
            time.sleep(0.05)

    def stop(self) -> None:
        if self.keeper:
            self.keeper.communicate()
            self.keeper = None

    def kill(self) -> None:
        """End it as a crash would."""
        if self.keeper:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.keeper.pid, signal.SIGKILL)
            self.stop()
            while Server.answers(self):
                time.sleep(0.02)
