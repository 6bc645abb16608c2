"""Measures jobwatch, and other viewers beside it. Run it with `make benchmark`."""
