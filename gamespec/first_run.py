"""The first run after an install compiles every kernel, so that no later game or line-up has to.

It starts when a kernel is missing from the cache, and leaves a marker there. With the marker in place, a
kernel whose source was edited compiles alone.
"""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
from filelock import FileLock

import gamespec
from gamespec.parallel import thread_count

NOTICE = "gamespec is compiling its kernels. This happens once after an install, and takes about 20 s."

# A worker finds modules just where this process does, and never runs the user's script again.
_WORKER = """
import sys
index, count, *sys.path[:] = sys.argv[1:]
from gamespec.warm_up import work
work(int(index), int(count))
"""
_MOST_WORKERS = 2

is_worker = False


@cache
def compile_all_once(root: Path, machine: str) -> None:
    """Return once this install's kernels are in the cache. A kernel that a worker missed compiles on use."""
    source = Path(gamespec.__file__).with_name("jit.py")
    install = (
        source,
        source.stat().st_mtime_ns,
        gamespec.__version__,
        numba.__version__,
        sys.version,
        machine,
    )
    marker = root / f"{hashlib.sha256(repr(install).encode()).hexdigest()[:16]}.ready"
    if is_worker or marker.exists():
        return
    print(NOTICE, file=sys.stderr, flush=True)
    with suppress(OSError), FileLock(marker.with_suffix(".lock")):
        if not marker.exists() and _run_workers(root):
            marker.touch()


def _run_workers(root: Path) -> bool:
    """Whether they ran to their end, rather than being stopped by a signal."""
    count, workers = min(thread_count(), _MOST_WORKERS), []
    environment, quiet = os.environ | {"NUMBA_CACHE_DIR": str(root)}, subprocess.DEVNULL
    try:
        for index in range(count):
            command = [sys.executable, "-c", _WORKER, str(index), str(count), *map(str, sys.path)]
            workers.append(
                subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)
            )
        return min(worker.wait() for worker in workers) >= 0
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
