"""The progress bar that every command uses."""

import threading

from tqdm import tqdm

__all__ = ["tqdm"]

# Its own lock is for several processes. From Python 3.14 that starts a helper process, which outlives ours.
tqdm.set_lock(threading.RLock())
