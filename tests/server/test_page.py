"""The editor, in headless Chromium."""

import json
import shlex
import zipfile

import numpy as np
from PIL import Image
from psd_tools import PSDImage

from ralf_jax.cli.main import main


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=name, exact=True).click()
    started.value.save_as(folder / started.value.suggested_filename)
    return folder / started.value.suggested_filename


def boxes(page, folder):
    settle(page)
    assert not page.locator(".error:visible").count() and page.locator("#poster").evaluate(
        "i => i.naturalWidth"
    )
    layout = json.loads(download(page, "Layout", folder).read_text())
    return {element["id"]: element["box"] for element in layout["elements"]}


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def test_from_upload_through_pinning_to_download(page, studio, examples, tmp_path, monkeypatch):
    words = '<img src=x onerror="a()"> & co'
    page.get_by_role("textbox", name="Text 2").fill(words)
    page.get_by_role("textbox", name="Text 2").press("Enter")
    page.locator("#logo").set_input_files(examples / "logo.svg")
    page.locator("#photo").set_input_files(examples / "rocket.jpg")
    page.get_by_role("button", name="Poster 1").click()
    first = boxes(page, tmp_path)
    assert first.keys() == {"text1", "text2", "text3", "text3-underlay", "logo"}
    assert not page.locator("img[src=x]").count()

    stage, handle = page.locator("#stage").bounding_box(), page.locator(".box[data-id=text1]").bounding_box()
    scale, grip = stage["width"] / 640, np.array([handle["x"] + 9, handle["y"] + 9])
    drag(page, grip, grip + np.array([6, 30]) * scale)
    page.get_by_label("Pinned", exact=True).check()
    pinned = boxes(page, tmp_path)["text1"]
    np.testing.assert_allclose(np.subtract(pinned, first["text1"]), [6, 30, 0, 0], atol=1.01)

    page.get_by_role("button", name="Keep an area clear").click()
    corner = np.array([stage["x"], stage["y"]])
    drag(page, corner + np.array([250, 330]) * scale, corner + np.array([400, 420]) * scale)
    page.get_by_label("Element", exact=True).select_option("logo")
    page.get_by_label("Relation", exact=True).select_option("top")
    page.get_by_role("button", name="Add the relation").click()
    settle(page)
    page.get_by_role("button", name="Lay out again").click()
    again = boxes(page, tmp_path)
    assert again["text1"] == pinned and again["text2"] != first["text2"]
    assert again["logo"][1] + again["logo"][3] / 2 < 427 / 3
    for left, top, width, height in (box for name, box in again.items() if name != "text1"):
        assert left + width <= 251 or left >= 399 or top + height <= 331 or top >= 419

    studio._uploads.clear()  # as after a restart
    page.reload()
    assert (
        boxes(page, tmp_path) == again and page.get_by_role("textbox", name="Text 2").input_value() == words
    )
    assert "&lt;img" in download(page, "SVG", tmp_path).read_text()
    layers = PSDImage.open(download(page, "PSD", tmp_path)).descendants()
    assert {layer.name for layer in layers} >= {"photo", *again}
    zipfile.ZipFile(download(page, "Brief and files", tmp_path)).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split((tmp_path / "command.txt").read_text())[1:]) == 0
    np.testing.assert_array_equal(Image.open("out/photo-1.png"), Image.open(download(page, "PNG", tmp_path)))


def test_by_keyboard_in_a_narrow_window_with_errors_beside_their_fields(page, tmp_path):
    def press(name, key="Enter"):
        page.get_by_role("button", name=name).first.press(key)
        settle(page)

    page.set_viewport_size({"width": 360, "height": 700})
    press("Example: coffee")
    press("Poster 2")
    start = boxes(page, tmp_path)
    for key in ("ArrowRight", "Shift+ArrowUp"):
        press("Shop now", key)
    moved = boxes(page, tmp_path)
    for name in ("text3", "text3-underlay"):
        np.testing.assert_allclose(np.subtract(moved[name], start[name]), [3, 0, 0, -3], atol=0.01)
    press("Summer sale", "p")
    press("Tidy")
    tidy = boxes(page, tmp_path)
    assert tidy["text1"] == start["text1"] and abs(np.subtract(tidy["text3"], moved["text3"])[:2]).max() <= 18
    for _ in range(4):
        page.keyboard.press("Control+z")
    assert boxes(page, tmp_path) == start

    for name in ("Saliency", "Retrieved layouts"):
        page.get_by_role("checkbox", name=name).press("Space")
    settle(page)
    assert page.locator("figure").count() == 8 and page.locator("#saliency").evaluate("i => i.naturalWidth")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.get_by_role("textbox", name="Text 2").fill("Sale \U0010fffd")
    page.get_by_role("textbox", name="Text 2").press("Enter")
    settle(page)
    assert "10FFFD" in page.locator("#text2-error").inner_text()
    (tmp_path / "notes.jpg").write_text("not a photo")
    page.locator("#photo").set_input_files(tmp_path / "notes.jpg")
    assert page.locator("#photo-error:visible").inner_text().startswith("notes.jpg: is not a readable")


def test_the_apis_docs_load_from_this_host(page, url):
    page.goto(f"{url}/docs")
    assert page.locator(".opblock-post").nth(1).get_attribute("id").endswith("api_generate_post")
