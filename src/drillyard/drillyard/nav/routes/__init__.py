"""Where a robot of a given size fits in a world, and the ways between such places."""
