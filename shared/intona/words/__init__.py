"""The words of a sentence: placed on the model once, and carried to each attempt."""
