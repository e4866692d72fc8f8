"""Ways to make the machine around heddle go wrong. Each touches only the test's own processes."""

import contextlib
import os
import pathlib
import signal
import subprocess
import time

from conftest import BIN

# What a user of Open MPI 4 would set on one small host. Other MPIs ignore it.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_osc": "sm,pt2pt",
}


def stalled(heddle, milliseconds, nth, call=None, word=None):
    """An environment in which one call on a file stalls. It then makes the folder `stalled`."""
    settings = {"MS": milliseconds, "NTH": nth, "CALL": call, "IN": word}
    settings["MARK"] = heddle.folder / "stalled"
    chosen = {f"STALL_{name}": str(value) for name, value in settings.items() if value}
    return {**os.environ, **chosen, "LD_PRELOAD": str(BIN / "libstall.so")}


def small_disk(kilobytes):
    """A command to run under, for which the folder `disk` is a file system of that size."""
    script = f'mkdir -p disk && mount -t tmpfs -o size={kilobytes}k disk disk && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]


def can_mount(heddle):
    done = subprocess.run([*small_disk(4), "true"], cwd=heddle.folder, capture_output=True)
    return done.returncode == 0


def fill_disk(heddle, pid):
    """Takes all that is left of the small disk of that process."""
    disk = pathlib.Path(f"/proc/{pid}/root{heddle.folder}/disk")
    with contextlib.suppress(OSError):
        # Until the process has mounted it, this is the host's own.
        folder = os.open(disk, os.O_RDONLY)
        try:
            if os.fstat(folder).st_dev != heddle.folder.stat().st_dev:
                file = os.open("filler", os.O_WRONLY | os.O_CREAT, dir_fd=folder)
                with open(file, "wb", buffering=0) as filler:
                    while True:
                        filler.write(bytes(4096))
        finally:
            os.close(folder)


def words_of(pid):
    with contextlib.suppress(OSError):
        return pathlib.Path(f"/proc/{pid}/cmdline").read_text().split("\0")
    return []


def workers(heddle):
    return sorted(pid for pid in heddle.processes() if words_of(pid)[1:2] == ["worker"])


def send(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def suspend(pids, seconds):
    """As `scontrol suspend` and `resume` do."""
    send(pids, signal.SIGSTOP)
    time.sleep(seconds)
    send(pids, signal.SIGCONT)
