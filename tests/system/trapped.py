"""The `headrace` command with a trap: once a file `trap-PID` names a step and a signal, it springs there."""

import functools
import os
import signal
from pathlib import Path

from headrace.cli import main
from headrace.kafka.writer import Writer
from headrace.runtime.checkpointing import Checkpointer
from headrace.tables.checkpoints import Checkpoints

STEPS = {
    "before-send": (Writer, "send", "before"),
    "before-commit": (Writer, "send", "after"),
    "after-commit": (Writer, "commit", "after"),
    "before-checkpoint": (Checkpoints, "save", "before"),
    "after-checkpoint": (Checkpoints, "save", "after"),
    "in-restore": (Checkpointer, "restore", "after"),
}


def spring(step):
    trap = Path(f"trap-{os.getpid()}")
    if trap.exists() and (words := trap.read_text().split())[:1] == [step]:
        trap.unlink()
        os.kill(os.getpid(), signal.Signals[words[1]])


def trapped(method, step, when):
    @functools.wraps(method)
    async def wrapper(*arguments):
        if when == "before":
            spring(step)
        result = await method(*arguments)
        if when == "after":
            spring(step)
        return result

    return wrapper


if __name__ == "__main__":
    for step, (owner, name, when) in STEPS.items():
        setattr(owner, name, trapped(getattr(owner, name), step, when))
    main()
