"""Sample logs. Only the demo is installed."""
