"""The Celery worker: it claims a task, calls the library and commits. It also does the upkeep."""
