"""Opens a bag of any format, and gives its messages in the order of their arrival.

`rosbags` can turn the message definitions in a bag into Python, and run that. We never ask it to: the few standard
messages that we read are decoded by the definitions that come with the library.
"""

import contextlib
import functools
import itertools
import re
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from drillyard.core.errors import InputError
from drillyard.core.files import MEGABYTE
from drillyard.core.notices import notify
from drillyard.nav.bags.cut_mcap import CutMcapReader, is_cut_mcap
from drillyard.nav.bags.ros1_files import ChunkedReader, Record

NANOSECOND = 1e-9  # s
METADATA = "metadata.yaml"
ROS1_SUFFIXES = (".bag", ".active")
ROS2_SUFFIXES = (".db3", ".mcap")
TF_TYPE = "tf2_msgs/msg/TFMessage"
TF_DEFINITION = "geometry_msgs/TransformStamped[] transforms"  # the library's ROS 1 types lack it
RENAMED_TYPES = {"tf/msg/tfMessage": TF_TYPE}  # from before tf2, with the same fields
REINDEX = "if it was cut short, `rosbag reindex` mends it"
REPAIRS = {
    ".bag": REINDEX,
    ".active": REINDEX,
    ".db3": "if it was cut short, the `.recover` command of sqlite3 saves what is left",
}
ADDRESS_CHARACTERS = "?#%"
SLOW_TO_OPEN = 500 * MEGABYTE
MAX_QUOTED = 200  # characters of the library's message


class Message(NamedTuple):
    topic: str
    arrival: float  # s since the bag's start, on the recorder's clock
    content: Any


class Bag(contextlib.ExitStack):
    """`types` has the message type of each topic that has messages. `notes` says what was wrong with the files."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.notes: list[str] = []
        self.types: dict[str, str] = {}
        self._readers: list[Any] = []
        files = self._files()
        try:
            for file in files:
                self._readers.append(self._open(file))
                self.callback(self._readers[-1].close)
        except BaseException:
            self.close()
            raise

        spans = [_span_of(reader) for reader in self._readers]
        self._start = min(start for start, _ in spans)  # ns
        self.start = self._start * NANOSECOND
        self.duration = max(max(end for _, end in spans) - self._start, 0) * NANOSECOND
        is_ros1 = files[0].suffix in ROS1_SUFFIXES
        for reader in self._readers:
            for connection in reader.connections:
                if is_ros1 or connection.msgcount:  # ROS 1 lists no topic that stayed silent
                    self.types[connection.topic] = RENAMED_TYPES.get(connection.msgtype, connection.msgtype)
        self._decode = ros1_types().deserialize_ros1 if is_ros1 else ros2_types().deserialize_cdr

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """Those that can be read. Their times never go back, and it may be called again."""
        arrival = 0.0
        # Formats differ in the order of messages that share a time, so those go by their topics.
        for time, records in itertools.groupby(self._records(topics), key=lambda record: record[1]):
            arrival = max(arrival, (time - self._start) * NANOSECOND)
            for connection, _, encoded in sorted(records, key=lambda record: record[0].topic):
                topic = connection.topic
                try:
                    content = self._decode(encoded, self.types[topic])
                except Exception:  # a damaged message can fail in any way
                    self.note(f"Some messages on {topic!r} cannot be decoded, and were left out.")
                else:
                    yield Message(topic, arrival, content)

    def _records(self, topics: Collection[str]) -> Iterator[Record]:
        for reader in self._readers:
            connections = [connection for connection in reader.connections if connection.topic in topics]
            try:
                yield from reader.messages(connections) if connections else ()
            except Exception as error:  # each format and each decompressor has errors of its own
                self.note(f"The bag is damaged, and was read only up to the damage ({_quoted(error)}).")

    def _files(self) -> list[Path]:
        """What to open. A whole rosbag2 folder counts as one, since its metadata says how it is compressed."""
        path = self.path
        if not path.exists():
            raise InputError(f"there is no bag at {path}")
        if path.name == METADATA:
            path = path.parent
        if not path.is_dir():
            if path.suffix == ".zstd":
                raise InputError(f"{path} is compressed; give its folder, or unpack it with `zstd -d`")
            if not path.is_file() or path.suffix not in ROS1_SUFFIXES + ROS2_SUFFIXES:
                raise InputError(f"{path} is not a bag: give a rosbag2 folder, or a .db3, .mcap or .bag file")
            return [path]
        files = sorted((file for file in path.iterdir() if file.suffix in ROS2_SUFFIXES), key=_split_number)
        metadata = path / METADATA
        has_metadata = metadata.is_file() and metadata.stat().st_size > 0
        if has_metadata and not any(map(is_cut_mcap, files)):
            return [path]
        if any(path.glob("*.zstd")):
            raise InputError(f"{path} has compressed files and no {METADATA}; unpack them with `zstd -d`")
        if not files:
            raise InputError(f"{path} is not a bag: it has no {METADATA}, and no .db3 or .mcap file")
        if not has_metadata:
            if len({re.sub(r"_\d+$", "", file.stem) for file in files}) > 1:
                raise InputError(f"{path} holds the files of several bags; give one of them")
            self.note(f"The folder has no {METADATA}, so its files were read without it.")
        return files

    def _open(self, file: Path) -> Any:
        reader: Any
        if sum(part.stat().st_size for part in (file, *file.glob("*")) if part.is_file()) > SLOW_TO_OPEN:
            notify(f"Opening {file}, which may take a while.")
        journals = file.glob("*.db3-wal") if file.is_dir() else [Path(f"{file}-wal")]
        if any(journal.exists() and journal.stat().st_size for journal in journals):
            self.note(
                "The last messages are still in a .db3-wal file; opening the .db3 in sqlite3 adds them."
            )
        try:
            if file.is_file() and file.suffix in ROS1_SUFFIXES:
                reader = ChunkedReader(file)
            elif file.is_file() and is_cut_mcap(file):
                self.note(f"{file.name} was cut short, and was read as far as it goes.")
                reader = CutMcapReader(file)
            else:
                reader = rosbag2.Reader(self._plainly_named(file))
            reader.open()
        except PermissionError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
        except Exception as error:  # as above
            inner = next(file.glob("*.db3"), file)
            repair = f"; {REPAIRS[inner.suffix]}" if inner.suffix in REPAIRS else ""
            raise InputError(
                f"cannot read the bag {file}, which seems damaged ({_quoted(error)}){repair}"
            ) from None
        return reader

    def _plainly_named(self, file: Path) -> Path:
        """The library puts the path into an SQLite address as it is, so an odd one is reached through a link."""
        if set(ADDRESS_CHARACTERS).isdisjoint(str(file)):
            return file
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        link = folder / f"bag{file.suffix}"
        link.symlink_to(file.absolute())
        return link


@functools.cache
def ros1_types() -> Typestore:
    types = get_typestore(Stores.ROS1_NOETIC)
    types.register(get_types_from_msg(TF_DEFINITION, TF_TYPE))
    return types


@functools.cache
def ros2_types() -> Typestore:
    """The messages that we read are the same in every distribution."""
    return get_typestore(Stores.ROS2_HUMBLE)


def _span_of(reader: Any) -> tuple[int, int]:
    """The nanoseconds of its first message and its last."""
    times = reader.metadata if isinstance(reader, CutMcapReader) else reader
    return times.start_time, times.end_time - 1


def _split_number(file: Path) -> tuple[int, str]:
    """Sorts a recording's files, so that name_10 comes after name_9."""
    return len(file.name), file.name


def _quoted(error: Exception) -> str:
    """On one line."""
    return " ".join(str(error).split())[:MAX_QUOTED].rstrip(".") or type(error).__name__
