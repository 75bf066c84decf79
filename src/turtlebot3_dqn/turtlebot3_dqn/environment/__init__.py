"""Where dqn_environment's robots are."""
