"""A real robot's messages, converted for the library."""
