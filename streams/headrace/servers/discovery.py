"""How other commands find the private servers of a running `headrace up`."""

import contextlib
import fcntl
import json
from pathlib import Path

from platformdirs import user_data_path, user_state_path

ADDRESSES = "servers.json"
LOCK = "owner.lock"


def default_folder() -> Path:
    return user_data_path("headrace")


def _latest() -> Path:
    return user_state_path("headrace") / "latest"


def remember(folder: Path) -> None:
    with contextlib.suppress(OSError):  # Without a home, --data-dir still finds them.
        _latest().parent.mkdir(parents=True, exist_ok=True)
        _latest().unlink(missing_ok=True)
        _latest().symlink_to(folder)


def find(data_dir: str | None) -> dict[str, str] | None:
    """The addresses of the servers in `data_dir`, or else in the default folder or the last one used."""
    for folder in [Path(data_dir).expanduser()] if data_dir else [default_folder(), _latest()]:
        with contextlib.suppress(OSError, ValueError), (folder / LOCK).open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return dict(json.loads((folder / ADDRESSES).read_text()))
    return None
