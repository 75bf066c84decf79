"""An arm learns to bring its tip to a target, with DDPG or SAC and the stage-incentive rewards."""
