"""Any Gymnasium environment, as a skill."""
