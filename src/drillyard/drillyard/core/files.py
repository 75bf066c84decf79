"""Bounded reads and atomic writes."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from drillyard.core.errors import InputError, JobError

MEGABYTE = 2**20


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    """The file's content, or an InputError if it is missing, unreadable or too large."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file")
        if path.stat().st_size > max_megabytes * MEGABYTE:
            raise InputError(f"{path} is larger than the limit of {max_megabytes} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is whole and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise JobError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from None
    return path


def write_text(path: Path, text: str) -> None:
    """Replace `path` atomically with UTF-8 text."""
    with atomic_write(path) as file:
        file.write(text.encode())


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write each file atomically; its name is a path within `folder`."""
    for name, content in files.items():
        make_folder((folder / name).parent)
        with atomic_write(folder / name) as file:
            file.write(content)


def append(path: Path, data: bytes) -> None:
    """Add to a log in a single write."""
    try:
        with path.open("ab") as file:
            file.write(data)
    except OSError as error:
        raise JobError(f"cannot write {path}: {error.strerror}") from None
