"""The pilot: on BARN, on other people's maps, on other robots, and its speed."""
