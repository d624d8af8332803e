"""Intona as an LTI 1.3 tool: registration, launches, deep linking, the roster, and the state of grades."""
