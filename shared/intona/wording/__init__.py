"""All that a learner reads, in the learner's language. docs/feedback.md has the rules."""
