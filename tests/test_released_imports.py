"""Every import path that the docs, README, notebook and examples of version 0.1.0 show. None may move."""

from pkgutil import resolve_name

import pytest

SHOWN = {
    "ralf_jax": "load InputError",
    "ralf_jax.cli.main": "main",
    "ralf_jax.configs.finetune": "get_config",
    "ralf_jax.configs.paper": "get_config",
    "ralf_jax.configs.small": "get_config",
    "ralf_jax.configs.study": "get_config",
    "ralf_jax.configs.tiny": "get_config",
    "ralf_jax.data.dataset": "Split",
    "ralf_jax.data.pipeline": "DataConfig",
    "ralf_jax.decoding.rules": "Rules",
    "ralf_jax.decoding.sampler": "Samples Sampling",
    "ralf_jax.generators.interface": "Batch Generator Scalars Weights",
    "ralf_jax.generators.layout_features": "PretrainingConfig",
    "ralf_jax.generators.learner": "Learned Learner",
    "ralf_jax.generators.portable": "blank_arguments flatten",
    "ralf_jax.generators.recipe": "Recipe",
    "ralf_jax.generators.slots": "classes_of each_candidate to_samples",
    "ralf_jax.layout.element": "Box Content Element",
    "ralf_jax.layout.layouts": "Layout",
    "ralf_jax.models.config": "ModelConfig",
    "ralf_jax.models.fusion": "CanvasReader Tokens",
    "ralf_jax.models.inputs": "Inputs",
    "ralf_jax.models.own_code": "run_file",
    "ralf_jax.pairs.config": "MasonConfig MinerConfig PairsConfig Tuning",
    "ralf_jax.pairs.dataset.questions": "questions",
    "ralf_jax.pairs.dataset.store": "Dataset",
    "ralf_jax.pairs.mason.answerer": "Answerer.load Answerer.ask",
    "ralf_jax.pairs.planted": "plant",
    "ralf_jax.pairs.resize": "resize",
    "ralf_jax.poster.brief": "Brief BriefElement brief_schema",
    "ralf_jax.poster.check": "violations",
    "ralf_jax.render.compose": "compose",
    "ralf_jax.render.raster": "to_image",
    "ralf_jax.render.sheet": "contact_sheet",
    "ralf_jax.render.svg": "to_svg",
    "ralf_jax.sources.design_json": "to_json",
    "ralf_jax.sources.designs": "list_designs read_design",
    "ralf_jax.sources.split": "split",
    "ralf_jax.training.config": "RunConfig",
    "scripts.probe": "main",
    "scripts.reproduce": "main",
}


@pytest.mark.parametrize("module", SHOWN)
def test_a_documented_path_still_imports(module):
    for name in SHOWN[module].split():
        assert callable(resolve_name(f"{module}:{name}")), name
