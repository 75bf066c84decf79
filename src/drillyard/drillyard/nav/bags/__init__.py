"""Recordings of a real robot: what they tell of it, and what a pilot would have done."""
