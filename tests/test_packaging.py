import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
INSTALLED_AS = {
    "ralf_jax": "ralf_jax",
    "configs": "ralf_jax/configs",
    "data_builders": "ralf_jax/data_builders",
    "examples": "ralf_jax/examples",
}


def test_the_wheel_holds_every_source_and_data_file_under_ralf_jax(tmp_path):
    expected = set()
    for folder, installed in INSTALLED_AS.items():
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        files = (file for file in (tmp_path / folder).rglob("*") if file.is_file())
        expected |= {f"{installed}/{file.relative_to(tmp_path / folder).as_posix()}" for file in files}
    for name in ("setup.py", "pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_installed_project_has_one_name_for_configs_and_builders(tmp_path):
    imports = "import ralf_jax.configs, ralf_jax.data_builders"
    subprocess.run([sys.executable, "-c", imports], cwd=ROOT, check=True)
    alone = "from importlib.util import find_spec as f; assert not f('configs') and not f('data_builders')"
    subprocess.run([sys.executable, "-c", f"{imports}; {alone}"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(("folder", "other"), [("configs", "data_builders"), ("data_builders", "configs")])
def test_configs_and_builders_do_not_import_each_other(folder, other):
    # import-linter cannot see this, since the two are not inside ralf_jax/ on disk.
    for file in (ROOT / folder).rglob("*.py"):
        assert not re.search(rf"^\s*(from|import) .*\b{other}\b", file.read_text("utf-8"), re.M), file
