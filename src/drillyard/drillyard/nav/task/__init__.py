"""The navigation task: its observations, actions, episodes and rules."""
