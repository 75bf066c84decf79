"""The check that every plan must pass. It knows nothing of how a plan is searched for or timed."""
