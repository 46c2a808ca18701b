"""The threads that commit writes and run reads."""
