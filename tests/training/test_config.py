import pytest

from ralf_jax.errors import InputError
from ralf_jax.pairs import config as pairs
from ralf_jax.training.config import load_config


def test_overrides_keep_each_settings_type():
    overrides = {"recipe.rate": "1", "data.buckets": "(3, 4)", "model.cues": "false", "data.path": "12"}
    config = load_config("small", list(overrides.items()))
    assert (config.recipe.rate, config.data.buckets, config.model.cues, config.data.path) == (
        1,
        (3, 4),
        False,
        "12",
    )
    assert (type(config.recipe.rate), type(config.model.cues)) == (float, bool)


def test_autoreg_is_ralf_without_neighbours():
    assert load_config("small", [("generator", "autoreg")]).model.neighbours == 0


def test_a_users_file_can_build_on_a_shipped_config(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "from ralf_jax.configs import small\n"
        "def get_config():\n    config = small.get_config()\n    config.seed = 7\n    return config\n"
    )
    assert load_config(str(file)).seed == 7


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("tinny", [], "neither a config file nor one of"),
        ("tiny:pku", [], "takes nothing after its name"),
        ("tiny", [("recipe.stepz", "1")], "did you mean recipe.steps"),
        ("tiny", [("recipe.steps", "many")], "'many' is not"),
        ("tiny", [("recipe.steps", "1.5")], "'1.5' is not"),
        ("tiny", [("recipe.steps", "0")], "config tiny: recipe.steps: .*greater than 0"),
        ("tiny", [("model.image", "vit")], "model.image: .*'resnet' or 'patches'"),
        ("tiny", [("model.width", "36")], "model.width: must be a multiple of 4 times model.heads"),
        ("tiny", [("model.dropout", "1")], "model.dropout: .*less than 1"),
        ("tiny", [("recipe.rate", "1e999")], "recipe.rate: .*finite"),
        ("tiny", [("data.buckets", "(0, 4)")], r"data.buckets\[0\]: .*greater than 0"),
        ("study", [("data.tasks.unconstrained", "0")], "data.tasks: at least one"),
    ],
)
def test_a_bad_setting_is_named(name, overrides, message):
    with pytest.raises(InputError, match=message):
        load_config(name, overrides)


@pytest.mark.parametrize(
    ("load", "package", "part", "field"),
    [(load_config, "configs", "recipe", "steps"), (pairs.load_config, "configs.pairs", "mason", "context")],
)
def test_both_kinds_of_config_name_a_misspelt_setting_in_a_file_alike(tmp_path, load, package, part, field):
    file = tmp_path / "mine.py"
    file.write_text(
        f"from ralf_jax.{package} import small\n"
        f"def get_config():\n    c = small.get_config().unlock()\n    c.{part}.{field}z = 7\n    return c\n"
    )
    with pytest.raises(
        InputError, match=f"mine.py: {part}.{field}z: unknown field .* did you mean '{field}'"
    ):
        load(str(file))
