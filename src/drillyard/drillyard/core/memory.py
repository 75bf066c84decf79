"""Turns a lack of memory into a message that names the settings to lower."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from drillyard.core.errors import InputError

GIGABYTE = 1e9
MAX_ROBOTS = 100_000  # in one batch
SIZE_SETTINGS = (
    "replay_memory",
    "robots",
    "beams",
    "batch_size",
    "round_updates",
    "hidden_layers",
    "validation_episodes",
)
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def usable_bytes() -> int:
    """This computer's memory, or its container's share."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def require_memory(needed_bytes: int) -> None:
    """Linux grants memory that it does not have, and kills the process in mid-run once that is used."""
    if needed_bytes > usable_bytes():
        raise MemoryError(f"it needs {needed_bytes / GIGABYTE:.1f} GB of {usable_bytes() / GIGABYTE:.1f} GB")


@contextlib.contextmanager
def naming_sizes(settings: Mapping[str, Any]) -> Iterator[None]:
    """Turns a MemoryError into an InputError that lists the sizes among `settings`."""
    try:
        yield
    except MemoryError as error:
        sizes = ", ".join(f"{key}={settings[key]}" for key in SIZE_SETTINGS if key in settings)
        cause = f" ({error})" if str(error) else ""
        raise InputError(f"there is not enough memory{cause}; lower some of {sizes}") from None
