"""The wheel works away from the checkout, and holds nothing but jobwatch."""

import os
import shutil
import subprocess
import sys
import zipfile

from support.logs import JOBWATCH, ROOT
from support.terminal import Terminal


def test_the_wheel_plays_the_demo(tmp_path):
    leave_out = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=leave_out)
    build = ["pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "--no-index", source]
    subprocess.run([sys.executable, "-m", *build], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        wheel.extractall(site := tmp_path / "site")
    assert {name.partition("/")[0].partition("-")[0] for name in names} == {"jobwatch"}
    assert {"jobwatch/samples/demo.cast", "jobwatch/tui/dashboard.tcss"} <= set(names)
    modules = {
        path.relative_to(ROOT) for top in ("parsers", "tui") for path in (ROOT / top).rglob("*.py")
    }
    assert {f"jobwatch{os.sep}{module}" for module in modules} <= set(names)
    with Terminal([*JOBWATCH, "demo", "--from", "100%"], cwd=site) as terminal:
        terminal.wait_for("Out of GPU memory")
