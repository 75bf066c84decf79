# One learning curve. In a long run each point is the mean of several.
string name
string x_label
float32[] x
float32[] y
