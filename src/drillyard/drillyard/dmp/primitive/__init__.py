"""The movement primitive itself: timed paths, the dynamical system, and fitting and adapting it."""
