"""What the API and the worker both use: records, the store, blobs, the broker, settings, errors."""
