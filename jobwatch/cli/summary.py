"""`jobwatch summary`."""

import argparse
import time

from jobwatch.analysis.status import assess
from jobwatch.cli.user_formats import load_user_formats
from jobwatch.follow.follower import Follower
from jobwatch.report.document import as_json
from jobwatch.watchers.sources import expand, open_source


def run(arguments: argparse.Namespace) -> int:
    formats = load_user_formats(arguments.formats)
    for name in expand(arguments.sources):
        source = open_source(name, follow=False)
        view = Follower(source, formats).catch_up()
        source.close()
        print(as_json(view, assess(view, time.time())))
    return 0
