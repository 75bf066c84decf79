# The whole run so far, so that a window opened late misses nothing.
Curve[] curves
string status
