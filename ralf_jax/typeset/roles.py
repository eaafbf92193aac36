"""The roles and groups of elements that were given none."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ralf_jax.layout.element import Content, Role
from ralf_jax.typeset.text import is_rtl

MESSAGE, OFFER = "message", "offer"

# The default groups, with their roles in reading order. Any other role is a group by itself.
DEFAULT_GROUPS: dict[str, tuple[Role, ...]] = {
    MESSAGE: ("kicker", "headline", "subhead", "body"),
    OFFER: ("price", "old_price", "badge", "button"),
}
_LEGAL_FROM = 3  # of so many lesser texts without roles, the last is the legal line


def with_roles(contents: Sequence[Content], backed: Collection[int]) -> list[Content]:
    """`backed` are the indices of those on an underlay of their own. One with no content gets no role."""
    roles = {at: content.role for at, content in enumerate(contents) if content.role}
    texts = [at for at, content in enumerate(contents) if has_words(content) and at not in roles]
    if texts and "headline" not in roles.values():
        roles[texts.pop(0)] = "headline"
    lesser = [at for at in texts if at not in backed]
    for at in texts:
        roles[at] = "body" if at in lesser else "button"
    if len(lesser) >= _LEGAL_FROM and "legal" not in roles.values():
        roles[lesser[-1]] = "legal"
    if lesser and "subhead" not in roles.values():
        roles[lesser[0]] = "subhead"
    return [
        replace(content, role=roles.get(at) or ("logo" if content.image else None))
        for at, content in enumerate(contents)
    ]


def has_words(content: Content) -> bool:
    return bool(content.text and content.text.strip())


def is_list(content: Content) -> bool:
    """Several lines that each start with a bullet, a tick or the like. They are never centred."""
    marks = [line.split()[0] for line in (content.text or "").splitlines() if line.strip()]
    return len(marks) > 1 and not any(letter.isalnum() for mark in marks for letter in mark)


def reads_leftwards(contents: Sequence[Content]) -> bool:
    """A poster takes the direction of its headline, or else of its first text."""
    texts = sorted(filter(has_words, contents), key=lambda content: content.role != "headline")
    return bool(texts) and is_rtl(texts[0].text or "", texts[0].lang, texts[0].direction)


def group_of(content: Content) -> str | None:
    """The one that it names, or else its role's."""
    default = next((name for name, roles in DEFAULT_GROUPS.items() if content.role in roles), content.role)
    return content.group or default


def in_reading_order(roles: Sequence[Role | None]) -> list[int]:
    """The indices of a default group's members. Several prices, and subheads and bodies, stay as listed."""
    ranks: dict[Role | None, int] = {"kicker": 1, "headline": 2, "price": 0, "old_price": 1, "badge": 2}
    if "price" not in roles:
        ranks["badge"] = 0
    elif roles.count("price") > 1:
        ranks["old_price"] = 0
    return sorted(range(len(roles)), key=lambda at: ranks.get(roles[at], 3))
