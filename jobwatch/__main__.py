import sys

from jobwatch.cli import main

sys.exit(main())
