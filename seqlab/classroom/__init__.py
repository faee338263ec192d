"""A server that a class shares: the class code, the host's settings, the visitors and their votes, limits and turns."""
