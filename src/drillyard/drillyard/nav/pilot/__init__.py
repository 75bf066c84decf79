"""The pilot as a skill: the navigation task with a whole scan, a route to follow, and any speed and turn rate."""
