"""The read model of decisions, outcomes and calibration."""
