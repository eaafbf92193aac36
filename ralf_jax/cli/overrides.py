"""--config.NAME=VALUE"""

from ralf_jax.errors import InputError

_PREFIX = "--config."


def parse(words: list[str], command: str) -> list[tuple[str, str]]:
    pairs, rest = [], iter(words)
    for word in rest:
        name, equals, value = word.removeprefix(_PREFIX).partition("=")
        text = value if equals else next(rest, None)
        if not word.startswith(_PREFIX) or text is None:
            raise InputError(f"{word}: expected --config.NAME=VALUE; see ralf {command} --help")
        pairs.append((name, text))
    return pairs
