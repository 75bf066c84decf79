"""Readers of what users bring: demonstrations, scenes, clouds and meshes."""
