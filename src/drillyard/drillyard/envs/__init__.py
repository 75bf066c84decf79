"""What every skill shares: a task becomes environments, episodes, rollouts and validations here."""
