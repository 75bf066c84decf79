"""Reads an arm's files as its maker ships them: URDF, xacro or MJCF, meshes, and MoveIt's limits."""
