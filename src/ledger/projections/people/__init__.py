"""The read models of profiles, signals and reminders."""
