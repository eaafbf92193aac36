import os

import pytest

from scripts import experiments, reproduce
from tests.miniature import write_cgl, write_pku

CONFIG = """
from ralf_jax.configs import paper, tiny

def get_config(words, generator="ralf"):
    config, small = paper.get_config(words, generator), tiny.get_config()
    config.model, config.pretraining = small.model, small.pretraining
    config.model.constraint_layers = 0
    config.recipe.steps, config.data.batch, config.data.workers = 3, 4, 0
    return config
"""


@pytest.fixture
def words(tmp_path):
    for name, write in (("pku", write_pku), ("cgl", write_cgl)):
        miniature = write(tmp_path / name, "ralf-style" if name == "pku" else "raw")
        for kind, folder in (("splits", miniature.splits), ("neighbours", miniature.neighbours)):
            (tmp_path / kind).mkdir(exist_ok=True)
            folder.rename(tmp_path / kind / name)
        miniature.source.rename(tmp_path / f"{name}-source")
    (tmp_path / "miniature.py").write_text(CONFIG)
    paths = {
        "out": "out",
        "pku": "pku-source",
        "cgl": "cgl-source",
        "splits": "splits",
        "config": "miniature.py",
    }
    paths["neighbour-lists"] = "neighbours"
    options = [f"--{option}={tmp_path / name}" for option, name in paths.items()]
    return [*options, "--embedder=saliency", "--evaluate=--no-shm --seeds 2"]


def to_do(capsys, words):
    capsys.readouterr()
    reproduce.main([*words, "--list"])
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("[to do]")]
    return [line.rsplit("/", 1)[1].rsplit("-", 1)[0] for line in lines]


def test_listing_shows_every_run_and_does_none(words, tmp_path, capsys):
    def kinds(*chosen):
        found = [name.split("-")[0] for name in to_do(capsys, [*words, *chosen])]
        return [found.count(kind) for kind in ("data", "prepare", "train", "score")]

    assert kinds("--tables", "1", "2", "d") == [2, 2, 2 * 7, 2 * 2 * 7]
    assert kinds("--tables", "5") == [2, 2, 2 * (5 * 3 + 4 + 1), 2 * (5 * 3 + 4 * 2)]  # LayoutDM trains once
    assert kinds("--figures", "4") == [1, 5, 10, 10]
    shown = {block.exhibit for block in experiments.blocks(["pku", "cgl"], experiments.Sweeps())}
    assert len(shown) == len(experiments.TABLES + experiments.FIGURES)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_it_runs_from_the_sources_to_the_tables_and_reuses_what_is_unchanged(words, tmp_path, capsys):
    words = [*words, "--tables", "1", "4", "--generators", "ralf", "autoreg"]
    reproduce.main(words)
    blocks = (tmp_path / "out/tables.md").read_text().split("## ")[1:]
    assert [block.split(":")[0] for block in blocks] == ["Table 1", "Table 1", "Table 4", "Table 4"]
    assert "| RALF (paper) | 0.119 | 0.0129 |" in blocks[0] and r"FID ↓ \*" in blocks[0]
    assert "| Real Data (ours) | 0.000 |" in blocks[0]  # the miniature posters keep off their subjects
    assert "| Autoreg, RALF's recipe (ours) |" in blocks[1] and "published lists" in blocks[1]

    assert to_do(capsys, words) == []
    sweeps = "--neighbours", "1", "--retrievers", "random", "--generators", "ralf"
    reproduce.main([*words, "--tables", "A", "B", "--figures", *"5689CD", *sweeps])
    assert "| RALF, K = 1 (ours) |" in (tmp_path / "out/tables.md").read_text()
    assert len(list((tmp_path / "out").glob("figure-*.png"))) == 6

    assert {name.split("-")[0] for name in to_do(capsys, [*words, "--config.seed=1"])} == {
        "prepare",
        "train",
        "score",
    }
    os.utime(tmp_path / "splits/cgl/test.txt", (0, 0))
    again = to_do(capsys, words)
    assert "data-cgl" in again and all("cgl" in name for name in again)
    (tmp_path / "miniature.py").write_text(CONFIG + "# changed\n")
    assert "prepare-pku" in to_do(capsys, words)
