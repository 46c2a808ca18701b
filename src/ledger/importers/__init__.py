"""Readers that turn files into inputs for the service."""
