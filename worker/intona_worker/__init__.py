"""The Celery worker: analysis, reports and upkeep."""
