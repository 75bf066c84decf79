"""The reaching skill's nodes: a trainer, a policy at the controls of an arm, and a simulated arm."""
