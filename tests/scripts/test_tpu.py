import os
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="the launcher sends a git archive")
def test_the_launcher_hands_each_word_on_unchanged(tmp_path):
    (tmp_path / "gcloud").write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > "{tmp_path}/$4"\n')
    (tmp_path / "gcloud").chmod(0o755)
    words = ["train", "--workdir", "gs://b/my run; echo no", "--config.data.buckets=(5, 7)"]
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    subprocess.run([ROOT / "scripts/tpu.sh", "pod", "zone-a", *words], env=environment, check=True)
    sent = (tmp_path / "ssh").read_text().splitlines()
    assert sent[4:9] == ["pod", "--zone", "zone-a", "--worker", "all"]
    assert shlex.split(sent[-1])[1:] == [*words, "--cluster"]
