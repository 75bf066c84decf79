"""Makes the walks of people who keep clear of each other and of walls."""
