"""What travels between client and server: inputs, records and errors."""
