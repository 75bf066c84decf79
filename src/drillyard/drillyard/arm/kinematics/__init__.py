"""Where a serial chain's links are for given joints, and which joints put its tool at a given pose."""
