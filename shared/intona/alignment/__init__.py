"""Which moments of two recordings belong together."""
