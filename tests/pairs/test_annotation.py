import pytest

from ralf_jax.pairs.dataset.prompts import sentences
from ralf_jax.pairs.dataset.questions import questions
from ralf_jax.pairs.dataset.votes import Vote, cast, item_id
from tests.mock_endpoint import annotator, prompt_of


@pytest.fixture
def annotate(pairs, mock):
    return lambda data, *more: pairs(
        "annotate", data.path, "--model", "teacher", "--endpoint", mock.url, *more
    )


def samples(data):
    return [sample for record in data.records() for sample in record.pairs]


def as_mined(data):
    for record in data.records():
        with data.edit(record.key) as stored:
            stored.pairs[0].found_by, stored.pairs[0].planted_purpose = "rules", None
    return data


def instead(opening, reply):
    return lambda body: reply if f'Begin with "{opening}' in prompt_of(body) else annotator(body)


def test_each_stage_gets_the_one_before_and_the_record_names_the_model(planted, mock, annotate):
    data = as_mined(planted(1, "val"))
    assert annotate(data)[:2] == (
        0,
        "pairs: 1 confirmed, 0 rejected, 0 failed\nlayers: 0 described, 0 failed\n",
    )
    structure, verification, purpose = (each.body["messages"][0]["content"] for each in mock.seen)
    assert "Back layer:" in structure
    assert [part["type"] for part in verification] == ["image_url"] * 3 + ["text"]
    assert "The two layers lie close together." in verification[-1]["text"]
    assert "The two layers lie close together." in purpose and "They share a picture." in purpose
    assert samples(data)[0].labelled_by == "teacher"
    assert questions(data, "val")[0].purpose == "They add depth to the poster."


@pytest.mark.parametrize(
    "reply", ["Verdict: no. Two photos.", "**Verdict:** No they are not", "No, they differ."]
)
def test_a_pair_that_the_pictures_do_not_show_gets_no_answer(planted, mock, annotate, reply):
    data, mock.script = as_mined(planted(2, "val")), instead("Verdict:", reply)
    assert "2 rejected" in annotate(data)[1]
    assert [each.purpose for each in samples(data)] == [None, None]


@pytest.mark.parametrize(
    ("opening", "reply"),
    [
        ("Structure:", ""),
        ("Verdict:", "Verdict: yes or no"),
        ("Verdict:", "No picture was attached."),
        ("Verdict:", (400, "too large", {})),
        ("Purpose:", "I'm sorry, but I can't help with that."),
        ("Purpose:", "Purpose: I can’t tell from these pictures."),
        ("Purpose:", "Purpose: The two layers were put"),
    ],
)
def test_a_bad_reply_is_recorded_and_never_a_label(planted, mock, annotate, opening, reply):
    data, mock.script = as_mined(planted(1, "val")), instead(opening, reply)
    assert annotate(data)[0] == 1
    (sample,) = samples(data)
    assert sample.annotation is None and sample.purpose is None and "by teacher" in sample.failure
    mock.script = annotator
    assert annotate(data)[0] == 0
    assert samples(data)[0].failure is None and samples(data)[0].purpose


def test_a_stopped_run_asks_only_for_what_it_lacks(planted, mock, annotate, monkeypatch):
    monkeypatch.setenv("RALF_API_KEY", "sk-test-0123456789")
    data, mock.script = planted(3, "val"), instead("Purpose:", (401, "expired", {}))
    assert annotate(data)[0] == 2
    mock.script, mock.seen[:] = annotator, []
    assert "3 confirmed" in annotate(data)[1]
    assert all('Begin with "Purpose:' in prompt_of(each.body) for each in mock.seen)
    mock.seen[:] = []
    assert annotate(data)[0] == 0 and not mock.seen
    assert not any(b"sk-test" in file.read_bytes() for file in data.path.rglob("*") if file.is_file())


def test_another_model_may_judge_the_pairs_again(planted, mock, annotate):
    data, mock.script = as_mined(planted(1, "val")), instead("Verdict:", "Verdict: no.")
    annotate(data)
    mock.script = annotator
    assert "0 confirmed" in annotate(data, "--model", "better")[1]
    assert "1 confirmed" in annotate(data, "--model", "better", "--again")[1]
    assert "0 confirmed" in annotate(data, "--model", "better", "--again")[1]
    assert samples(data)[0].labelled_by == "better"


def test_an_answer_with_votes_is_left_as_it_is(planted, annotate):
    data = planted(2, "test")
    record = data.records()[0]
    cast(data, item_id(record, record.pairs[0]), Vote(reviewer="a", correct=True, plausible=True))
    annotate(data)
    assert [each.labelled_by for each in samples(data)] == ["template", "teacher"]


def test_a_fifth_of_the_layers_of_training_designs_are_described(planted, annotate):
    planted(3, "test")
    data = planted(40, "train")
    annotate(data, "--pairs", 0, "--grounding", 30)
    described = [record for record in data.records() if record.grounding]
    assert len(described) == 30 and {record.split for record in described} == {"train"}
    share = sum(len(each.grounding) for each in described) / sum(
        sum(each.layers.values()) for each in described
    )
    assert share == pytest.approx(0.2, abs=0.03)
    assert {(each.labelled_by, each.description) for each in described[0].grounding.values()} == {
        ("teacher", "A red round shape.")
    }
    planted(5, "train", seed=1)
    assert "0 described" in annotate(data, "--pairs", 0, "--grounding", 30)[1]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Purpose: It adds depth.", "It adds depth."),
        ("**purpose**:\n It adds\ndepth. It adds depth. And then it", "It adds depth."),
        ('## Purpose: It stresses the word "SALE."', 'It stresses the word "SALE."'),
        ("Purpose: 1. 2. 3.", None),
        ("It adds depth.", None),
    ],
)
def test_only_whole_sentences_are_kept(reply, expected):
    assert sentences("Purpose:", reply) == expected
