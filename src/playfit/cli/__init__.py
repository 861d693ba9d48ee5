"""The `playfit` command: each module parses, calls the library and prints."""
