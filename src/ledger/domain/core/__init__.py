"""What every capability shares: events, scope, time, values and input."""
