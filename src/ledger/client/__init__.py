"""The Python SDK. Each call is defined once, and runs over HTTP or in process, sync or async."""
