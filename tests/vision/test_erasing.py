import cv2
import numpy as np
from PIL import Image

from ralf_jax.vision.erasing import erase, erasing_mask


def test_the_mask_is_the_papers_eight_dilations():
    boxes = np.array([[33.4, 592.6, 275.2, 622], [0, 5, 100, 40], [450, 700, 513, 750]])
    expected = np.zeros((750, 513), np.uint8)
    for left, top, right, bottom in [(33, 592, 276, 622), (0, 5, 100, 40), (450, 700, 513, 750)]:
        cv2.rectangle(expected, (left, top), (right, bottom), 1, cv2.FILLED)
    expected = cv2.dilate(expected, np.ones((5, 5), np.uint8), iterations=8)
    assert np.array_equal(erasing_mask((513, 750), boxes / (513, 750, 513, 750)), expected)


def test_an_element_and_its_shadow_go_and_the_rest_stays():
    ground = np.broadcast_to(np.linspace(60, 200, 300).astype(np.uint8)[:, None, None], (300, 200, 3))
    poster = ground.copy()
    poster[90:124, 40:164] = 255, 0, 0  # four pixels past its box
    erased = np.asarray(erase(Image.fromarray(poster), np.array([[0.2, 0.3, 0.8, 0.4]])))
    assert np.abs(erased.astype(int) - ground).max() < 20
    assert np.array_equal(erased[:80], ground[:80]) and np.array_equal(erased[130:], ground[130:])


def test_a_large_poster_is_erased_at_a_working_size():
    poster = Image.new("RGB", (2000, 3000), (10, 90, 200))
    poster.paste((255, 255, 255), (1000, 300, 1400, 450))
    erased = erase(poster, np.array([[0.5, 0.1, 0.7, 0.15]]))
    assert erased.size == (500, 750)
    assert np.abs(np.asarray(erased) - (10, 90, 200)).max() < 16
