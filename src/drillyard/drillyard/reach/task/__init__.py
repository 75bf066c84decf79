"""The reaching task: its observations, episodes, rewards, simulators and rules."""
