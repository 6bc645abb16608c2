"""Signs of trouble in a job that has not died. Each lasts only while its evidence does."""

from jobwatch.model.alerts import Alert
from jobwatch.model.view import View


def trouble(view: View) -> list[Alert]:
    return []
