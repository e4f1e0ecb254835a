"""Other libraries doing the same work. Each module prints its result as one line of JSON."""
