"""Users' profiles, the people around them, signals and reminders."""
