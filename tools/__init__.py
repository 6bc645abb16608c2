"""Commands for those who work on jobwatch."""
