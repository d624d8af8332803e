"""Which part of a recording is the learner's attempt, and the reasons not to trust its score."""
