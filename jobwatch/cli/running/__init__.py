"""The parts of `jobwatch run` that make a command fare as it would alone."""
