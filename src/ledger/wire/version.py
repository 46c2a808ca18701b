"""The release, of the server and of the clients alike."""

__version__ = "2.0.0"
