"""Users, the people around them, signals and reminders."""
