"""The wheel holds all that the product needs, away from the checkout."""

import subprocess
import sys
from pathlib import Path

from tests.support import Cli

ROOT = Path(__file__).parents[2]


def test_an_installed_wheel_loads_and_searches_the_national_registry(tmp_path, public_data):
    def python(*arguments):
        subprocess.run([sys.executable, "-m", *map(str, arguments)], cwd=tmp_path, check=True, timeout=600)

    python("build", "--wheel", "--outdir", "dist", ROOT)
    python("venv", "--without-pip", "venv")
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    python("pip", "--python", "venv", "install", "--quiet", "--no-compile", "-c", ROOT / "requirements.lock", wheel)
    cli = Cli(tmp_path, {"PYTHONPATH": ""}, [tmp_path / "venv" / "bin" / "masterfile"])
    load = ("load", public_data / "formats" / "nppes-2018.csv", "--source", "nppes")

    assert cli.json(*load)["new"] == 2000
    practitioners = cli.export()
    assert len(practitioners) == 2000
    assert cli.json(*load)["unchanged"] == 2000
    assert cli.export() == practitioners

    person = next(one for one in practitioners if len(one["last_name"] or "") > 7)
    last = person["last_name"]
    assert cli.json("search", person["first_name"], last[:3] + last[4:])[0]["id"] == person["id"]
    cli.run("verify")
