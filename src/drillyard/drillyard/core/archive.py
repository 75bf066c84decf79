"""Named arrays in an .npz file, with nothing pickled."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.files import MEGABYTE, atomic_write

Arrays = dict[str, np.ndarray]


def prefixed(name: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays as a section of an archive, under the keys NAME/KEY."""
    return {f"{name}/{key}": array for key, array in arrays.items()}


def section(arrays: Mapping[str, np.ndarray], name: str) -> Arrays:
    """The inverse of `prefixed`."""
    return {key[len(name) + 1 :]: array for key, array in arrays.items() if key.startswith(f"{name}/")}


def generator_array(rng: np.random.Generator) -> np.ndarray:
    """A random generator's state, for `restore_generator`."""
    return np.array(json.dumps(rng.bit_generator.state))


def restore_generator(rng: np.random.Generator, array: np.ndarray) -> None:
    rng.bit_generator.state = json.loads(str(array))


def write_arrays(path: Path, arrays: Arrays) -> None:
    with atomic_write(path) as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def array_bytes(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()


def open_zip(path: Path, max_megabytes: int) -> zipfile.ZipFile:
    """An archive whose content is within the limit."""
    archive = zipfile.ZipFile(path)
    if sum(member.file_size for member in archive.infolist()) > max_megabytes * MEGABYTE:
        archive.close()
        raise InputError(f"it holds more than the limit of {max_megabytes} MB")
    return archive


def read_arrays(path: Path, max_megabytes: int) -> Arrays:
    try:
        with open_zip(path, max_megabytes) as archive:
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is truncated or damaged: {error}") from None
