"""Recording decisions and outcomes, and reading calibration."""
