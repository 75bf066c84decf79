"""Generated worlds that have what real places have, scaled to a robot."""
