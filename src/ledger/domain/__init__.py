"""Events, rules and formulas. No I/O, no clock, no randomness."""
