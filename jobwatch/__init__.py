"""A terminal dashboard for the logs of long ML jobs. No module here is a public API."""

__version__ = "0.1.0"
