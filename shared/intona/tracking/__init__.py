"""Pitch trackers: pYIN for `classic`, and our own for `speech`."""
