"""Drives, schedules and team names, read from users' files."""
