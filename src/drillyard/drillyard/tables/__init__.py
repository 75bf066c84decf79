"""Tables of numbers, as loggers and spreadsheets save them."""
