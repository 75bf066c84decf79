"""What the environments of every skill share."""
