"""Decisions, outcomes, calibration and the reflex policy."""
