"""The Flask API: routes, schemas, intake of sheets and archives, and the page."""
