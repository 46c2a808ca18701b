"""Deployment files, benchmarks and checks. None of this is installed."""
