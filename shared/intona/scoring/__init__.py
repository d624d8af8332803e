"""The score, its measures and the feedback."""
