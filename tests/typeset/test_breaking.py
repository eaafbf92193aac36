import itertools

import pytest

from ralf_jax.typeset.text import Lettering, measure


def wraps(text, lang=None, **how):
    """The flaws of each wrap, by its lines joined with "|"."""
    found = measure(text, Lettering(lang=lang, **how)).wraps
    return {"|".join(line.text for line in wrap.lines): wrap.flaws for wrap in found}


def clean(text, lang=None):
    return [lines for lines, flaws in wraps(text, lang).items() if not flaws]


def test_three_lines_are_as_narrow_as_any_split():
    text = "Everyday things made well priced right keep going many years"
    words = text.split()
    narrowest = min(
        max(measure(" ".join(part), Lettering()).length for part in (words[:i], words[i:j], words[j:]))
        for i, j in itertools.combinations(range(1, len(words)), 2)
    )
    three = next(wrap for wrap in measure(text, Lettering()).wraps if len(wrap.lines) == 3)
    assert three.width == pytest.approx(narrowest, rel=0.02)


def test_typed_breaks_are_kept():
    found = wraps("Our  T-shirt\r\n\r\nfor you\u00a0and me only")
    assert found["Our T-shirt||for you\u00a0and me only"] == 0
    assert len(found) > 1
    assert {lines.replace("|", " ") for lines in found} == {"Our T-shirt  for you\u00a0and me only"}


@pytest.mark.parametrize(
    ("whole", "lang"),
    [
        *((whole, None) for whole in ("1 299 €", "20 %", "12 345 678,90 zł", "CHF 1 200", "R$ 1.299,00")),
        *((whole, None) for whole in ("600 ml", "120 km/h", "48 hours", "27 November", "October 14")),
        *((whole, None) for whole in ("10–20 kg", "9:00 - 17:00", "30-day", "COVID-19", "Rs. 499")),
        ("2 for 1", None),
        ("30 Tagen", "de"),
        ("14. Oktober", "de"),
        ("14 de octubre", "es"),
        ("25 октября", "ru"),
        ("12 месяцев", "ru"),
        ("990 руб.", "ru"),
        ("1500 ريال", "ar"),
    ],
)
@pytest.mark.parametrize("case", ["none", "upper"])
def test_a_number_keeps_its_groups_unit_and_month(whole, lang, case):
    found = wraps(f"Just {whole} here", lang, case=case)
    assert any(lines.count("|") == 2 for lines in found)
    assert all(whole.upper() in lines.upper() for lines in found)


def test_the_prices_case(texts_of):
    for text, parts in zip(texts_of("prices"), (["1 299 €"], ["20 %", "9,90 €"], ["29,90 €"]), strict=True):
        assert all(part in lines for part in parts for lines in wraps(text))


def test_hyphens_and_soft_hyphens_are_small_flaws(texts_of):
    assert wraps(texts_of("hyphen")[0])["Kraftfahrzeug-|Haftpflichtversicherung"] == pytest.approx(1 / 3)
    found = wraps(texts_of("soft-hyphens")[0], "de")
    assert found["Rindfleischetikettierungsüberwachungsgesetz"] == 0
    assert found["Rindfleisch-|etikettierungs-|überwachungs-|gesetz"] == pytest.approx(1)
    assert max(lines.count("|") for lines in found) == 3


def test_only_long_words_of_a_known_language_are_hyphenated():
    assert wraps("understanding", "en") == {"understanding": 0, "under-|standing": 1}
    for text, lang in [("understanding", None), ("everything", "en"), ("understanding.com", "en")]:
        assert list(wraps(text, lang)) == [text]


def test_a_german_compound_breaks_between_its_parts():
    wrap, _ = measure("Küchenmaschinen-Zubehör", Lettering(lang="de")).fit(140, 400)
    assert [line.text for line in wrap.lines] == ["Küchen-", "maschinen-", "Zubehör"]


def test_a_short_word_alone_is_a_flaw():
    assert wraps("Discover it") == {"Discover it": 0, "Discover|it": 1}
    assert wraps("Discover\nit") == {"Discover|it": 0}
    assert wraps("Save 20%")["Save|20%"] == 0


def test_breaks_follow_the_sense_when_the_balance_is_nearly_as_good():
    assert "Jetzt 20 % sparen,|ab 9,90 €" in clean("Jetzt 20 % sparen, ab 9,90 €")
    assert "Welcome|the summer" in clean("Welcome the summer")
    assert "Explore|the season" in clean("Explore the season")


def test_no_line_is_left_short_for_the_sake_of_a_little_word():
    assert "How cities|learn to|breathe" in clean("How cities learn to breathe", "en")


def test_a_word_is_not_split_for_a_slightly_narrower_wrap(noto_cjk):
    assert [lines for lines in wraps("エスプレッソカップ", "ja") if lines.count("|") == 1] == [
        "エスプレッソ|カップ"
    ]
    assert "偏光アビエーター|サングラス" in wraps("偏光アビエーターサングラス", "ja")


def test_a_list_keeps_its_markers_and_would_rather_not_wrap():
    found = wraps("✔ Free delivery\n✔ Assembly included\n3. Easy returns")
    assert found["✔ Free delivery|✔ Assembly included|3. Easy returns"] == 0
    assert found["✔ Free|delivery|✔ Assembly|included|3. Easy|returns"] == 3
    assert not any("✔|" in lines or "3.|" in lines for lines in found)


def test_japanese_breaks_between_phrases_and_obeys_kinsoku(noto_cjk):
    assert "毎日の暮らしを、|もっと心地よく。" in clean("毎日の暮らしを、もっと心地よく。")
    assert clean("ブラックフライデー") == ["ブラックフライデー"]
    assert wraps("ブラックフライデー")["ブラック|フライデー"] == 1
    assert all("30日間" in lines for lines in wraps("全品送料無料、30日間返品OK"))
    found = wraps("ちょっと待って、「夏のセール」が始まります。")
    assert len(found) > 4
    for line in "|".join(found).split("|"):
        assert line[0] not in "、。」ょっー" and line[-1] != "「"


def test_no_line_is_a_scrap_between_two_hyphens():
    assert not any("|ma-|" in lines for lines in wraps("Küchenmaschinen-Zubehör reduziert", "de"))


def test_a_japanese_suffix_stays_with_its_word(noto_cjk):
    assert "自動洗浄付き|ビルトインオーブン" in clean("自動洗浄付きビルトインオーブン", "ja")
    assert not any("|付き" in lines for lines in clean("自動洗浄付きビルトインオーブン", "ja"))
    assert not any("|止め" in lines for lines in clean("曇り止めミラーレンズ", "ja"))
    assert "新しい|製品" in clean("新しい製品", "ja")  # 製 only starts this word


def test_korean_breaks_at_spaces_and_chinese_and_thai_between_words(noto_cjk):
    assert list(wraps("여름맞이 특별세일")) == ["여름맞이 특별세일", "여름맞이|특별세일"]
    assert clean("欢迎光临", "zh") == ["欢迎光临", "欢迎|光临"]
    assert clean("ราคาพิเศษ") == ["ราคาพิเศษ", "ราคา|พิเศษ"]


@pytest.mark.parametrize("words", ["Terms and well-known conditions apply. ", "限时优惠，全场商品。", "a b "])
def test_a_long_text_still_wraps(noto_cjk, words):
    found = measure((words * 600)[:600], Lettering(lang="en")).wraps
    assert len(found[0].lines) == 1 and len(found[-1].lines) > 25


def test_a_change_of_script_is_a_better_break_than_a_guess_inside_a_loanword(noto_cjk):
    found = wraps("ストーンウェア花瓶", "ja")
    assert min(set(found) - {"ストーンウェア花瓶"}, key=found.get) == "ストーンウェア|花瓶"
    for word in ("タッセルローファー", "ウォールナット", "グレイシャー"):  # the dictionary chops these up
        assert all(flaws > 1.5 for lines, flaws in wraps(word, "ja").items() if "|" in lines)
