"""One name means one type."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def type_names(source):
    """Public classes and aliases. An alias is told from a constant by its CamelCase."""
    for node in ast.parse(source).body:
        match node:
            case ast.Assign(value=ast.Call(func=ast.Name("TypeVar"))):
                continue
            case ast.ClassDef(name=name) if not name.startswith("_"):
                yield name
            case ast.Assign() | ast.AnnAssign():
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                yield from re.findall(r"\b[A-Z]\w*[a-z]\w*", ast.unparse(target))


def test_classes_and_aliases_are_found():
    source = "class A: ...\nclass _B: ...\nCd, Ef = int, str\nGh: TypeAlias = int\nIJ = 1\nKl = TypeVar('Kl')"
    assert list(type_names(source)) == ["A", "Cd", "Ef", "Gh"]


def test_no_two_types_share_a_name():
    homes = defaultdict(list)
    for package in ("ralf_jax", "configs", "data_builders"):
        for file in sorted((ROOT / package).rglob("*.py")):
            for name in type_names(file.read_bytes()):
                homes[name].append(file.relative_to(ROOT).as_posix())
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
