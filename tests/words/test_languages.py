"""The files of words, and the lists in them."""

import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest

from regprism import words
from regprism.words.folding import letters, scripts_of
from regprism.words.grammar import KEYS
from regprism.words.language import EN, languages

each_language = pytest.mark.parametrize("language", languages(), ids=lambda each: each.code)


@each_language
def test_a_file_is_well_formed(language):
    whole = tomllib.loads(language.text)
    assert "language model" in language.text.splitlines()[0]
    assert whole.keys() <= tomllib.loads(EN.text).keys()
    assert {"script", "agree", "satisfied", "good", "yes", "no_answer", "overall"} <= whole.keys()
    for key, value in whole.items():
        written = ",".join([value] if isinstance(value, str) else value)
        assert language.phrases(key) == [each.strip() for each in written.split(",") if written]
        assert all(map(letters, language.phrases(key))), key
        assert not {*written} & {*"*|\\[]^$"}, key
        assert key == "script" or scripts_of(words.fold(written)) <= language.scripts | {"latin"}
    for key in ("months", "seasons"):
        assert len(language.steps(key)) in (0, len(EN.steps(key)))


@each_language
def test_no_phrase_has_two_meanings_in_one_language(language):
    meanings = defaultdict(set)
    for key in (*KEYS, "no_answer"):
        for phrase in language.phrases(key):
            meanings[letters(phrase)].add("not" if key == "no" else key)
    assert {phrase: keys for phrase, keys in meanings.items() if len(keys) > 1} == {}


def test_no_answer_in_one_language_is_no_answer_in_another():
    clashes = [
        (language.code, phrase)
        for language in languages()
        for key in KEYS
        for phrase in language.phrases(key)
        if words.ANY.says(phrase, "no_answer")
    ]
    assert clashes == []


def test_no_word_is_yes_in_one_language_and_no_in_another():
    yes = words.ANY.phrases("yes") + words.ANY.phrases("ticked")
    assert [word for word in yes if words.ANY.says(word, "no", "unticked")] == []


def test_a_mention_is_of_whole_words():
    assert words.ENGLISH.mentions("StemRust_pct", "harm")
    assert words.ENGLISH.mentions("Lodging (%)", "harm")
    assert not words.ENGLISH.mentions("Trust in protein", "harm")
    assert words.ANY.mentions("Gelbrostresistenz", "resistance")
    assert words.ANY.mentions("您对本店的总体评价", "overall")
    assert words.ANY.says("\uff2e\uff0f\uff21", "no_answer")


def test_a_file_is_read_in_its_own_languages():
    assert words.of(["Sorte", "Wiederholung", "Ertrag"]).says("Sorte", "entry")
    assert words.of(["品種", "収量"]).says("品種", "entry")
    english = words.of(["id", "Would you alter the service?", "data", "Overall satisfaction"])
    assert not english.mentions("Would you alter the service?", "demographic")
    assert not english.says("data", "date")


@pytest.mark.parametrize(
    ("text", "month"),
    [("März 2024", 3), ("十一月", 11), ("2024年12月", 12), ("listopad", None), ("Market", None)],
)
def test_a_month_is_named_only_where_it_is_sure(text, month):
    assert words.ANY.step(text, "months") == month


def test_a_key_that_does_not_exist_is_an_error():
    with pytest.raises(KeyError):
        words.ANY.says("x", "no_such_key")


def test_english_and_bare_codes_open_no_other_file():
    program = """
from regprism import words
from regprism.words.language import languages
words.of(["id", "Q1", "Q2_1"]).says("id", "id")
words.scale(["Agree", "Disagree", "Don't know"])
words.yes_no(["Yes", "No"])
print([each.code for each in languages() if "text" in vars(each)])
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout.strip() == "['en']", ran.stderr


def test_the_wheel_holds_every_file():
    wheel = pytest.importorskip("hatchling.builders.wheel")
    builder = wheel.WheelBuilder(str(Path(__file__).parents[2]))
    held = {Path(file.distribution_path) for file in builder.recurse_included_files()}
    assert {Path(f"regprism/words/languages/{each.code}.toml") for each in languages()} <= held
