"""The TurtleBot3 manual's DQN nodes, and a driver for the real robot."""
