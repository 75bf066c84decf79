"""Run folders: settings, checkpoints and metrics."""
