"""The three experiments of the DMP + PI² paper."""
