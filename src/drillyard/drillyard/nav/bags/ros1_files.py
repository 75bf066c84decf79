"""Reads a ROS 1 bag chunk by chunk. The library's own reader keeps an index entry for every message in memory."""

import heapq
import io
import os
from collections.abc import Collection, Generator, Iterator
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag1.reader import ChunkInfo, Header, Reader, RecordType, read_bytes, read_uint32

Record = tuple[Connection, int, bytes]  # with its time of arrival in nanoseconds


class ChunkedReader(Reader):
    def read_index_data(self, pos: int, indexes: Any) -> None:
        """The messages' index is left unread."""

    def messages(
        self, connections: Collection[Connection] = (), start: int | None = None, stop: int | None = None
    ) -> Generator[Record, None, None]:
        """All messages of these connections, in the order of their times, although chunks may overlap."""
        wanted = {connection.id: connection for connection in connections}
        chunks = [chunk for chunk in self.chunk_infos if wanted.keys() & chunk.connection_counts.keys()]
        waiting: list[tuple[int, int, int, bytes]] = []  # time, place in the file, connection, message
        for chunk in sorted(chunks, key=lambda chunk: chunk.start_time):
            while waiting and waiting[0][0] < chunk.start_time:
                time, _, number, message = heapq.heappop(waiting)
                yield wanted[number], time, message
            for entry in self._entries_of(chunk, wanted):
                heapq.heappush(waiting, entry)
        for time, _, number, message in sorted(waiting):
            yield wanted[number], time, message

    def _entries_of(self, about: ChunkInfo, wanted: Collection[int]) -> Iterator[tuple[int, int, int, bytes]]:
        assert self.bio
        chunk = self.chunks[about.pos]
        self.bio.seek(chunk.datapos)
        content = chunk.decompressor(read_bytes(self.bio, chunk.datasize))
        records = io.BytesIO(content)
        while records.tell() < len(content):
            header = Header.read(records)
            size = read_uint32(records)
            if header.get_uint8("op") == RecordType.MSGDATA and header.get_uint32("conn") in wanted:
                place = about.pos + records.tell()
                yield header.get_time("time"), place, header.get_uint32("conn"), read_bytes(records, size)
            else:
                records.seek(size, os.SEEK_CUR)
