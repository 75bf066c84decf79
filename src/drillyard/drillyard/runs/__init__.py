"""Run folders: settings, checkpoints, metrics, policies and reports."""
