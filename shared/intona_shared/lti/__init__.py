"""LTI 1.3: what the service and the worker both know of a learning management system."""
