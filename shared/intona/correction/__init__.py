"""The attempt in the learner's own voice, with the model's melody. See docs/corrected-voice.md."""
