import httpx
import pytest
from playwright.sync_api import expect

from ralf_jax.pairs.dataset.building import add_planted
from ralf_jax.pairs.dataset.questions import questions
from ralf_jax.pairs.dataset.records import Annotation
from ralf_jax.pairs.dataset.store import Dataset
from ralf_jax.pairs.dataset.votes import read_votes
from ralf_jax.server.review import make_review_app

MARKUP = "<img src=x onerror=alert(1)> It adds depth."


@pytest.fixture
def data(tmp_path):
    """Two test pairs, as if mined and annotated, and a training pair."""
    data = Dataset(tmp_path / "data", create=True)
    list(add_planted(data, 2, split="test")), list(add_planted(data, 1, split="train"))
    for record in data.records():
        with data.edit(record.key) as stored:
            stored.pairs[0].found_by = "rules"
            stored.pairs[0].annotation = Annotation(
                labelled_by="m", structure="", verification="", purpose=MARKUP
            )
    return data


@pytest.fixture
def url(data, served):
    with served(make_review_app(data)) as address:
        yield address


def enter(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Start").click()


def vote(page, correct, plausible="Yes"):
    before = page.locator("#status").text_content()
    page.get_by_role("group", name="Correct").get_by_label(correct).check()
    page.get_by_role("group", name="Plausible").get_by_label(plausible).check()
    page.get_by_role("button", name="Save").dblclick()
    expect(page.locator("#status")).not_to_have_text(before)


def test_three_reviewers_decide_the_test_split_without_seeing_each_other(page, data):
    for name, second in [("one", "Yes"), ("two", "No"), ("three", "Yes")]:
        enter(page, name)
        expect(page.locator("#status")).to_have_text(f"{name}: pair 1 of 2; 2 left to vote on")
        expect(page.locator("#ballot :checked")).to_have_count(0)
        vote(page, "Yes", "No")
        expect(page.locator("#status")).to_have_text(f"{name}: pair 2 of 2; 1 left to vote on")
        expect(page.locator("#ballot :checked")).to_have_count(0)
        vote(page, second)
        page.get_by_role("button", name="Change reviewer").click()
    first = next(record for record in data.records() if record.split == "test")
    assert [each.key for each in questions(data, "test")] == [first.key]


def test_the_page_shows_the_render_metadata_crops_and_answer(page, data):
    question = questions(data, "test", unreviewed=True)[0]
    design = data.design(question.key)
    enter(page, "one")
    expect(page.locator("#answer")).to_contain_text(MARKUP)
    expect(page.locator("#layers tr")).to_have_count(len(design.shown))
    boxes = {"design": design.size, "query": design.by_id[question.query].box[2:]}
    for name, (width, height) in (boxes | {"partner": design.by_id[question.partner].box[2:]}).items():
        aspect = page.locator(f"#{name}").evaluate("image => image.naturalWidth / image.naturalHeight")
        assert aspect == pytest.approx(width / height, rel=0.02)
    assert page.locator("tr.partner td").nth(2).text_content() == str(design.by_id[question.partner].z)


def test_a_reviewer_goes_on_after_a_reload_and_may_change_a_vote(page, data):
    enter(page, "One")
    vote(page, "No")
    page.reload()
    expect(page.locator("#status")).to_contain_text("pair 2 of 2; 1 left")
    page.get_by_role("button", name="Back").click()
    expect(page.get_by_role("group", name="Correct").get_by_label("No")).to_be_checked()
    vote(page, "Yes")
    assert [[each.correct for each in votes] for votes in read_votes(data, " one").values()] == [[True]]


def test_a_vote_that_was_not_saved_stays_on_the_page(page, data):
    enter(page, "one")
    page.route("**/vote", lambda route: route.abort())
    for group in ("Correct", "Plausible"):
        page.get_by_role("group", name=group).get_by_label("Yes").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    expect(page.locator("#status")).to_contain_text("pair 1 of 2; 2 left")


def test_the_api_refuses_bad_votes_and_other_sites(url, data):
    ballot = {"reviewer": "../one", "correct": True, "plausible": True}
    with httpx.Client(base_url=url, trust_env=False) as client:
        path = f"/api/items/{client.get('/api/items?reviewer=x').json()[0]['id']}/vote"
        assert client.post(path, json=ballot | {"reviewer": " "}).status_code == 422
        assert client.post(path, json=ballot | {"correct": "no"}).status_code == 422
        assert client.post("/api/items/none/vote", json=ballot).status_code == 404
        assert client.post(path, json=ballot, headers={"Origin": "http://example.test"}).status_code == 403
        assert not read_votes(data)
        assert client.post(path, json=ballot).status_code == 204
    assert [file.parent.parent for file in data.path.parent.rglob(f"{path.split('/')[3]}.json")] == [
        data.path / "votes"
    ]
