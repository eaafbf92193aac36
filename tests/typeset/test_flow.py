"""Seeded properties of blocks, and of the rooms that are set aside for them."""

from itertools import combinations, pairwise

import numpy as np
import pytest

from ralf_jax.layout.element import ALONG, Box, Content
from ralf_jax.typeset.flow import Group
from ralf_jax.typeset.members import Member, own_frame, text_member
from ralf_jax.typeset.packing import Packer
from ralf_jax.typeset.scale import scales
from ralf_jax.typeset.style import SHIPPED, shipped

WORDS = ["Fresh", "coffee", "for", "every", "single", "morning", "$29", "jiffy", "Ångström"]
ROLES = ("kicker", "headline", "subhead", "body"), ("price", "old_price", "badge", "button"), ("legal",)


def random_groups(rng, style):
    groups = []
    for roles in ROLES:
        members = []
        for role in (role for role in roles if role == roles[1 % len(roles)] or rng.random() < 0.7):
            words = " ".join(rng.choice(WORDS, 1 if roles is ROLES[1] else rng.integers(1, 7)))
            members.append(text_member(Content(words, role=role), style, own_frame(role, style, False)))
        groups.append(Group(roles[0], tuple(members)))
    return [*groups, Group("logo", (Member("logo", aspect=np.exp(rng.uniform(-1, 2.5))),))]


def sizes_of(group, scale, style):
    return [scale.size(member.role, style) if member.measured else 0 for member in group.members]


@pytest.mark.parametrize("style", [shipped(name) for name in SHIPPED], ids=SHIPPED)
@pytest.mark.parametrize("unit", [130, 270, 1000, 3000])
def test_every_scale_keeps_the_hierarchy(style, unit):
    legible = max(8, 0.016 * unit)
    for scale in scales(style, unit, legible, 18):
        sizes = {role: scale.size(role, style) for roles in ROLES for role in roles}
        assert max(sizes, key=sizes.get) == "headline" and sizes["price"] > sizes["old_price"]
        assert legible <= sizes["legal"] == min(sizes.values())


@pytest.mark.parametrize("seed", range(27))
def test_a_block_holds_its_members_apart_and_in_order(seed):
    rng, style = np.random.default_rng(seed), shipped(SHIPPED[seed % len(SHIPPED)])
    scale, room, blocks = scales(style, 500, 8, 18)[rng.integers(6, 14)], (rng.integers(300, 700), 900), 0
    for group in random_groups(rng, style):
        if not (
            block := group.flow(
                sizes_of(group, scale, style), scale, style, room, "stack" if seed % 5 else "row"
            )
        ):
            continue
        blocks += 1
        frame, align = Box(40, 60, block.width, block.height), list(ALONG)[seed % 3]
        pieces = list(block.placed(frame, align, rtl=False))
        assert block.width <= room[0] and sorted(p.member for p in pieces) == list(range(len(group.members)))
        assert Box.around(piece.box for piece in pieces) == pytest.approx(frame, abs=1)
        assert all(a.box.gap(b.box) >= 2 for a, b in combinations(pieces, 2))
        read = sorted(piece for piece in pieces if group.members[piece.member].role != "badge")
        assert all(a.box.right <= b.box.left or a.box.bottom <= b.box.top for a, b in pairwise(read))
        for a, b in combinations([piece for piece in pieces if piece.baseline], 2):
            if a.box.bottom > b.box.top:
                assert a.box.top + a.baseline == pytest.approx(b.box.top + b.baseline, abs=0.02)
        for piece in pieces:
            member = group.members[piece.member]
            if member.measured:
                assert member.largest_size(*piece.box[2:]) >= piece.size - 1e-6
            else:
                assert min(piece.box[2:]) >= 14 or max(piece.box[2:]) >= 60
        flipped = block.placed(frame, list(ALONG)[2 - seed % 3], rtl=True)
        for piece, mirror in zip(pieces, flipped, strict=True):
            assert mirror.box == pytest.approx(piece.box.mirrored(2 * frame.left + frame.width), abs=1)
    assert blocks >= 2


@pytest.mark.parametrize("seed", range(18))
def test_the_blocks_of_a_packing_fit_its_rooms(seed):
    rng, style = np.random.default_rng(seed), shipped(SHIPPED[seed % len(SHIPPED)])
    area = [(520, 520), (1050, 500), (900, 200), (260, 540), (900, 1300), (400, 330)][seed % 6]
    groups = random_groups(rng, style)
    packer = Packer(groups, [], style, area, lambda at, scale: sizes_of(groups[at], scale, style))
    packings = packer.packings(scales(style, np.sqrt(np.prod(area)), 8, 18))
    assert packings
    for packing in packings:
        placed = [
            group for rows in packing.rooms for columns in rows for column in columns for group in column
        ]
        assert sorted(placed) == list(range(len(groups))) and sum(h for _, h in packing.extents) <= area[1]
        for rows, (width, height) in zip(packing.rooms, packing.extents, strict=True):
            least_gap, depth = packing.gap / 2, -packing.gap / 2
            for columns in rows:
                blocks = [[packing.blocks[group] for group in column] for column in columns]
                assert sum(max(b.width for b in column) + least_gap for column in blocks) - least_gap <= width
                depth += max(sum(b.height + least_gap for b in column) for column in blocks)
            assert depth <= height and width <= area[0]


def test_a_button_shrinks_a_little_sooner_than_wrap():
    style = shipped()
    scale = scales(style, 1000, 16, 6)[0]
    size = scale.size("button", style)
    group = Group("offer", (text_member(Content("Meet the new range", role="button"), style, "button"),))
    free = group.flow([size], scale, style, (1000, 1000))
    tight, narrow = (group.flow([size], scale, style, (share * free.width, 1000)) for share in (0.8, 0.5))
    assert tight.pieces[0].size < size and tight.width / tight.height == pytest.approx(
        free.width / free.height, rel=0.04
    )
    assert narrow.pieces[0].size > 0.7 * size and narrow.height > free.height


def test_lesser_lines_run_on_only_on_a_strip():
    style = shipped()
    texts = {"headline": "Open day", "subhead": "Friday, 19:00", "body": "Corn Exchange"}
    group = Group(
        "message", tuple(text_member(Content(words, role=role), style) for role, words in texts.items())
    )

    def lesser(room):
        block = group.flow([24, 13, 12], scales(style, 256, 8, 18)[0], style, room, "run on")
        return list(block.placed(Box(0, 0, block.width, block.height), "left", False))[1:]

    first, second = lesser((400, 70))
    assert second.box.left > first.box.right + 12
    assert first.box.top + first.baseline == pytest.approx(second.box.top + second.baseline)
    first, second = lesser((400, 300))
    assert second.box.top > first.box.bottom and second.box.left == first.box.left


@pytest.mark.parametrize("seed", range(12))
def test_a_column_is_set_as_if_every_larger_scale_had_been_tried(seed):
    rng, style = np.random.default_rng(seed), shipped(SHIPPED[seed % len(SHIPPED)])
    area, groups = [(520, 520), (1050, 500), (900, 200), (400, 330)][seed % 4], random_groups(rng, style)
    packer = Packer(groups, [], style, area, lambda at, scale: sizes_of(groups[at], scale, style))
    every, room = scales(style, np.sqrt(np.prod(area)), 8, 18), (area[0], rng.uniform(0.7, 1) * area[1])
    first = next(at for at, scale in enumerate(every) if packer.column([scale], *room))
    assert packer.column(every, *room) == packer.column(every[first:], *room)


@pytest.mark.parametrize(("height", "lines"), [(70, 3), (30, 2)])
def test_a_strip_stacks_its_lesser_lines_if_it_can(height, lines):
    style, texts = shipped(), {"headline": "Open day", "subhead": "Friday, 19:00", "body": "Corn Exchange"}
    group = Group(
        "message", tuple(text_member(Content(words, role=role), style) for role, words in texts.items())
    )
    packer = Packer([group], [], style, (600, height), lambda _, scale: sizes_of(group, scale, style))
    assert len(packer.column(scales(style, 256, 8, 18), 400, height).blocks[0].strips) == lines


@pytest.mark.parametrize("seed", range(12))
def test_gaps_open_with_spare_height_and_never_overflow(seed):
    rng, style = np.random.default_rng(seed), shipped(SHIPPED[seed % len(SHIPPED)])
    groups = random_groups(rng, style)
    packer = Packer(groups, [], style, (520, 1400), lambda at, scale: sizes_of(groups[at], scale, style))
    packing, gaps = packer.column(scales(style, 600, 8, 18), 400, 1400), []
    for height in packing.depth + np.array([0, 30, 90, 600]):
        aired = packing.aired([height])
        order = [group for (column,) in aired.rooms[0] for group in column]
        blocks = sum(block.height for block in aired.blocks.values())
        assert blocks + sum(map(aired.gap_before, order[1:])) == aired.depth <= height
        gaps.append(aired.gap)
    assert gaps == sorted(gaps) and gaps[0] == packing.gap < gaps[-1] < 2 * packing.gap


def test_a_badge_stands_beside_a_lone_headline_only_on_a_strip():
    style = shipped()
    members = [text_member(Content("New", role="badge"), style, "label")]
    group = Group("message", (*members, text_member(Content("Open day", role="headline"), style)))

    def boxes(room):
        block = group.flow([12, 24], scales(style, 256, 8, 18)[0], style, room)
        return [each.box for each in block.placed(Box(0, 0, block.width, block.height), "left", False)]

    (badge, headline), (above, below) = boxes((400, 70)), boxes((400, 300))
    assert badge.right < headline.left and above.bottom < below.top
    assert badge.top + badge.bottom == pytest.approx(headline.top + headline.bottom, abs=2)


def placed(group, sizes, room, course="stack"):
    """Each member's box, by its role."""
    style = shipped()
    block = group.flow(sizes, scales(style, 1000, 16, 18)[0], style, room, course)
    pieces = block.placed(Box(0, 0, block.width, block.height), "left", False)
    return {group.members[each.member].role: each.box for each in pieces}


def group_of(**texts):
    style = shipped()
    members = (
        text_member(Content(words, role=role), style, own_frame(role, style, False))
        for role, words in texts.items()
    )
    return Group("", tuple(members))


def test_a_badge_is_never_next_to_a_button_in_a_row_or_under_a_price():
    offer, sizes = group_of(price="$59", old_price="$75.00", badge="New", button="Buy"), [60, 30, 30, 30]
    row = placed(offer, sizes, (900, 600), "row")
    assert sorted(row, key=lambda role: row[role].left) == ["badge", "price", "old_price", "button"]
    narrow = placed(offer, sizes, (140, 600))
    assert sorted(narrow, key=lambda role: narrow[role].top) == ["badge", "price", "old_price", "button"]


def test_a_headline_is_further_from_the_next_text_than_from_its_own_lines():
    boxes = placed(group_of(headline="Made\nHere", body="In small batches"), [90, 26], (900, 900))
    own = placed(group_of(headline="Made"), [90], (900, 900))["headline"].height
    assert boxes["body"].top - boxes["headline"].bottom > 1.3 * (boxes["headline"].height - 2 * own)
