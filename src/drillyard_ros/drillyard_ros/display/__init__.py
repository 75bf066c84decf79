"""What nodes publish for RViz and the live windows."""
