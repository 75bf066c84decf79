"""Reads an MCAP file that has no end, as a killed recorder leaves it. The file itself is not changed."""

import io
import os
import struct
from collections.abc import Collection, Generator
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag2.storage_mcap import McapReader

MAGIC = b"\x89MCAP0\r\n"  # at both ends of a whole file
RECORD_HEAD = struct.Struct("<BQ")  # a record's kind, and the length of the rest
FOOTER = 0x02
DATA_END = 0x0F
FOOTER_LENGTH = 20
# Its zeros say that the file has no index.
ENDING = RECORD_HEAD.pack(FOOTER, FOOTER_LENGTH) + bytes(FOOTER_LENGTH) + MAGIC


def is_cut_mcap(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            return False
        file.seek(-len(MAGIC), os.SEEK_END)
        return file.read() != MAGIC


class CutMcapReader(McapReader):
    def __init__(self, path: Path) -> None:
        super().__init__(_MendedPath(path))  # type: ignore[arg-type]

    def messages(
        self, connections: Collection[Connection], start: int | None = None, stop: int | None = None
    ) -> Generator[tuple[Connection, int, bytes], None, None]:
        """In the file's order. A recorder's times may be slightly out of order, which the library would refuse."""
        return self.messages_scan(connections, start, stop)


class _MendedPath:
    def __init__(self, path: Path) -> None:
        self._path = path

    def open(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(_MendedFile(self._path))


class _MendedFile(io.RawIOBase):
    """The file's whole records, followed by a proper ending."""

    def __init__(self, path: Path) -> None:
        self._end = _end_of_whole_records(path)
        self._file = io.FileIO(path)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            return self._file.seek(self._end + len(ENDING) + offset)
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        position = self._file.tell()
        if position < self._end:
            return self._file.readinto(memoryview(buffer)[: self._end - position])
        part = ENDING[position - self._end :][: len(buffer)]
        buffer[: len(part)] = part
        self._file.seek(len(part), os.SEEK_CUR)
        return len(part)

    def close(self) -> None:
        self._file.close()
        super().close()


def _end_of_whole_records(path: Path) -> int:
    size = path.stat().st_size
    end = len(MAGIC)
    with path.open("rb") as file:
        while end + RECORD_HEAD.size <= size:
            file.seek(end)
            kind, length = RECORD_HEAD.unpack(file.read(RECORD_HEAD.size))
            # After a power cut, a file may end in zeros.
            if kind in (0, DATA_END) or end + RECORD_HEAD.size + length > size:
                break
            end += RECORD_HEAD.size + length
    return end
