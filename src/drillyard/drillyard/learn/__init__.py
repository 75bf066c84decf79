"""Learning algorithms and the training loop. They see arrays only, and know no robot."""
