"""The `intona` command."""
