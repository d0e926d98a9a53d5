"""One run at a time in an experiment folder."""

import fcntl
import os
import time
from pathlib import Path

from irosis_bin.errors import InputError

PATIENCE_SECONDS = 60


def take_lock(descriptor: int, path: Path, owner: int) -> None:
    """Lock a descriptor that the recipe `owner` has open on `path`. The kernel frees it when its last holder ends.

    A live run is refused at once. The jobs of a killed one are on their way out, so they get a moment.
    """
    this_host = os.uname().nodename
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            from irosis_bin.runner.processes import is_running

            pid, _, host = path.read_text().strip().partition(" ")
            if host and (host != this_host or is_running(int(pid))):
                holder = f"another run (process {pid} on {host})"
            elif time.monotonic() > deadline:
                holder = "processes that an earlier run left behind"
            else:
                time.sleep(0.05)
                continue
            raise InputError(f"{path.parent} is in use by {holder}; wait, or choose another folder") from None
    os.ftruncate(descriptor, 0)
    os.write(descriptor, f"{owner} {this_host}\n".encode())
