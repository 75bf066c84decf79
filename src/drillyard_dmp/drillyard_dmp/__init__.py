"""A server that learns arm motions from demonstrations and plans them safely."""
