"""Arrays in, records out. Nothing here knows Flask, Celery, SQL or the store."""
