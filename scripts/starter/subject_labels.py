"""Labels for the subject head: the segments of a picture that agree with a rough map of its subject."""

import json
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8

from scripts.starter.pictures import MASK_SIDE, outline

# Landscapes and textures, model-labelled as having no subject.
NO_SUBJECT = frozenset(json.loads(Path(__file__).with_name("no_subject.json").read_text()))
MIN_AGREEMENT = 0.65  # the IoU of a label and its rough map
MIN_PERSON, BYSTANDER = 0.03, 0.2  # of the picture, and of its largest person
# The mean of the rough map over a segment that is taken whole, and over what a lesser one would add.
WHOLE, PART = 0.8, 0.45
MAX_SUBJECT = 0.85


def attention_map(
    patches: Float[np.ndarray, "256 384"], attention: Float[np.ndarray, "256 6"]
) -> Float[np.ndarray, "16 16"]:
    """The first rough map: what DINOv2's class token attends to and the border does not resemble."""
    directions = patches / np.linalg.norm(patches, axis=-1, keepdims=True)
    likeness = np.exp((directions @ directions.T - 1) / 0.1)
    walk = likeness / likeness.sum(-1, keepdims=True)

    def spread(values: np.ndarray) -> np.ndarray:
        values = walk @ (walk @ (walk @ values))
        return (values - values.min()) / (np.ptp(values) + 1e-9)

    border = np.pad(np.zeros((15, 14)), ((1, 0), (1, 1)), constant_values=1)  # subjects stand on the bottom
    scores = spread(np.log(256 * attention.mean(-1) + 0.1)) - 0.3 * spread(border.ravel())
    threshold = scores.mean()
    for _ in range(5):
        threshold = (scores[scores > threshold].mean() + scores[scores <= threshold].mean()) / 2
    return (1 / (1 + np.exp(-12 * (scores - threshold)))).reshape(16, 16)


def label(
    file: Path, segments: Path, rough: Float[np.ndarray, "n n"]
) -> UInt8[np.ndarray, "192 192 3"] | None:
    """The subject, the heads, and the people whose heads were not found. None where the sources disagree."""
    if file.name in NO_SUBJECT:
        return np.zeros((MASK_SIDE, MASK_SIDE, 3), np.uint8)
    masks = {name: np.unpackbits(bits, -1).astype(bool) for name, bits in np.load(segments).items()}
    heads, people = masks["heads"], masks["people"]
    for person in _faceless(people, heads):
        heads = heads | _turned_head(person, masks["segments"])
    if outline(file) is not None:
        subject = masks["segments"][0]
    else:
        rough = cv2.resize(rough.astype(np.float32), (MASK_SIDE, MASK_SIDE))
        main = _main_people(people)
        rough = np.maximum(rough, np.where(main, 1, 0))
        things = [mask for mask in masks["things"] if mask.any() and rough[mask].mean() > PART]
        subject = _tidy(agreeing(masks["segments"], rough, np.any([main, heads, *things], 0)))
        sure = rough > 0.5
        agreement = (subject & sure).sum() / max((subject | sure).sum(), 1)
        if agreement < MIN_AGREEMENT or subject.mean() > MAX_SUBJECT:
            return None
    unknown = np.any([np.zeros_like(heads), *_faceless(people, masks["heads"])], 0) & ~heads
    return np.where(np.dstack([subject, heads & subject, unknown]), 255, 0).astype(np.uint8)


def agreeing(
    segments: Bool[np.ndarray, "k n n"], rough: Float[np.ndarray, "n n"], start: Bool[np.ndarray, "n n"]
) -> Bool[np.ndarray, "n n"]:
    """Adds segments to `start`, surest first. One that is mostly sure brings its other parts with it."""
    subject = start.copy()
    for segment in sorted(segments, key=lambda mask: -rough[mask].mean()):
        new = segment & ~subject
        if new.any() and (rough[segment].mean() > WHOLE or rough[new].mean() > PART):
            subject |= segment
    return subject


def _faceless(people: Bool[np.ndarray, "k n n"], heads: Bool[np.ndarray, "n n"]) -> list[np.ndarray]:
    return [person for person in people if (person & heads).sum() < 0.02 * person.sum()]


def _turned_head(person: Bool[np.ndarray, "n n"], segments: Bool[np.ndarray, "k n n"]) -> np.ndarray:
    """A head with no face in view: the largest rounded segment that crowns the person, if there is one."""
    top = int(person.any(1).argmax())
    crown, found = person & (np.arange(len(person))[:, None] < top + 5), np.zeros_like(person)
    if top < 2 or crown[:, [0, -1]].any():  # arms reach into a picture from its edges
        return found
    for segment in sorted(segments, key=np.sum):
        part = segment & person
        _, _, width, height = cv2.boundingRect(part.astype(np.uint8))
        is_part = 0.04 * person.sum() < part.sum() < 0.45 * person.sum() and part.sum() > 0.85 * segment.sum()
        is_round = part.sum() > 0.5 * width * height and 0.4 * height < width < 1.5 * height
        if is_part and is_round and part[crown].mean() > 0.7:
            found = part
    return found


def _main_people(people: Bool[np.ndarray, "k n n"]) -> Bool[np.ndarray, "n n"]:
    areas = people.mean((1, 2))
    return people[areas > max(MIN_PERSON, BYSTANDER * areas.max(initial=0))].any(0)


def _tidy(mask: Bool[np.ndarray, "n n"]) -> Bool[np.ndarray, "n n"]:
    """Closes the cracks between segments, and drops specks."""
    closed = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    _, parts, stats, _ = cv2.connectedComponentsWithStats(closed)
    return (closed > 0) & (stats[parts, cv2.CC_STAT_AREA] > 0.01 * closed.sum())
