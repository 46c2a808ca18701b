"""Merging another log into this one."""
