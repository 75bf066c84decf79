import shutil
import sqlite3

import pytest
from rosbags import rosbag1

from drillyard.core.errors import InputError
from drillyard.nav.bags.simulated import make, write_bag
from drillyard.nav.bags.storage import Bag, Message, ros1_types


def contents(path):
    """What a reader finds, in a form that the formats share."""
    with Bag(path) as bag:
        return [
            (topic, round(arrival, 6), content.ranges.tobytes() if topic == "/scan" else None)
            for topic, arrival, content in bag.messages(bag.types)
        ], bag.notes


def cut(file, share):
    content = file.read_bytes()
    file.write_bytes(content[: round(share * len(content))])


def execute(bag, statement):
    database = sqlite3.connect(next(bag.glob("*.db3")))
    database.executescript(statement)
    database.close()


@pytest.mark.parametrize(
    "form",
    [
        ("plain", "mcap"),
        ("chunks", "mcap", "zstd", "storage"),
        ("files", "sqlite3", "zstd", "file"),
        ("messages", "sqlite3", "zstd", "message"),
        ("plain.bag",),
        ("lz4.bag", "sqlite3", "lz4"),
        ("bz2.bag", "sqlite3", "bz2"),
    ],
    ids=lambda form: form[0],
)
def test_every_format_gives_the_same_messages(rover_bag, recording, converted, form):
    found, notes = contents(converted(rover_bag, *form))
    assert (found, notes) == contents(rover_bag)
    assert len(found) == len(recording)


@pytest.mark.parametrize("name", ["rover.db3", "metadata.yaml"])
def test_a_file_of_the_folder_stands_for_it(rover_bag, name):
    assert contents(rover_bag / name) == contents(rover_bag)


def test_the_folders_name_is_only_a_name(rover_bag, tmp_path):
    assert contents(shutil.copytree(rover_bag, tmp_path / "run #2? 100%25 é")) == contents(rover_bag)


def test_a_split_bag_without_metadata_is_read_in_its_order(rover_bag, recording, tmp_path):
    (tmp_path / "killed").mkdir()
    for number, part in ((9, recording[:100]), (10, recording[100:])):
        written = write_bag(tmp_path / f"part{number}", part)
        next(written.glob("*.db3")).rename(tmp_path / f"killed/room_{number}.db3")
    found, (note,) = contents(tmp_path / "killed")
    assert sorted(found) == sorted(contents(rover_bag)[0])
    assert "no metadata.yaml" in note


def test_an_mcap_that_was_cut_short_is_read_as_far_as_it_goes(recording, bag_of, converted):
    # A recorder writes whole chunks of about a megabyte, so the cut must come after the first.
    filler = make("std_msgs/msg/String", "x" * 300_000)
    whole = converted(
        bag_of(recording + [Message("/log", second, filler) for second in range(6)]), "cut", "mcap"
    )
    expected, _ = contents(whole)
    cut(whole / "cut.mcap", 0.9)
    found, (note,) = contents(whole)
    assert 100 < len(found) < len(expected)
    assert found[:100] == expected[:100]
    assert "cut.mcap was cut short" in note


@pytest.mark.parametrize(("name", "remedy"), [("cut.bag", "rosbag reindex"), ("cut", r"\.recover")])
def test_other_bags_that_were_cut_short_get_their_remedy(rover_bag, converted, name, remedy):
    bag = converted(rover_bag, name)
    cut(next(bag.glob("*.db3"), bag), 0.5)
    with pytest.raises(InputError, match=f"cannot read the bag .*{remedy}"):
        Bag(bag)


def test_a_damaged_message_is_left_out_with_a_note(rover_bag, recording, tmp_path):
    bag = shutil.copytree(rover_bag, tmp_path / "damaged")
    execute(bag, "UPDATE messages SET data = x'00010000ff' WHERE id = 50")
    found, (note,) = contents(bag)
    assert len(found) == len(recording) - 1
    assert "cannot be decoded" in note


def test_the_message_definitions_in_a_bag_are_never_used(rover_bag, tmp_path):
    bag = shutil.copytree(rover_bag, tmp_path / "defined")
    execute(bag, "UPDATE message_definitions SET encoded_message_definition = 'this is no definition ('")
    assert contents(bag) == contents(rover_bag)


def test_a_ros1_bag_that_was_written_topic_by_topic_is_read_by_time(tmp_path):
    types = ros1_types()
    kind = "std_msgs/msg/Int32"
    with rosbag1.Writer(tmp_path / "merged.bag") as writer:
        writer.chunk_threshold = 200
        for topic, first in (("/odd", 1), ("/even", 2)):
            connection = writer.add_connection(topic, kind, typestore=types)
            for number in range(first, 41, 2):
                writer.write(
                    connection, number * 10**9, types.serialize_ros1(types.types[kind](number), kind)
                )
    with Bag(tmp_path / "merged.bag") as bag:
        assert [message.content.data for message in bag.messages(bag.types)] == list(range(1, 41))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("notes.txt", "is not a bag"),
        ("room.db3.zstd", "is compressed"),
        ("room.db3", "cannot read the bag"),
        ("room.mcap", "cannot read the bag"),
        ("room.bag", "cannot read the bag"),
    ],
)
def test_a_file_that_is_no_bag_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match="there is no bag at"):
        Bag(tmp_path / name)
    (tmp_path / name).write_text("Some words.\n" * 20)
    with pytest.raises(InputError, match=cause):
        Bag(tmp_path / name)
