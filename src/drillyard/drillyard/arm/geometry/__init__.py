"""Vectors, frames, capsules, boxes, balls and convex hulls, and the distances between them."""
