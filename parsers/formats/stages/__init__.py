"""The steps of pipelines and CI jobs."""

from jobwatch.parsers.format import Format
from jobwatch.parsers.formats.stages.github_actions import GithubActions
from jobwatch.parsers.formats.stages.gitlab import Gitlab
from jobwatch.parsers.formats.stages.pipeline import Pipeline

FORMATS: tuple[type[Format], ...] = (Pipeline, GithubActions, Gitlab)
