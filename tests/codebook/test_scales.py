"""Answers in words, put in order. The scales are model-written, as questionnaires word them."""

import numpy as np
import polars as pl
import pytest
from surveys import assert_same, ratings

import regprism
from regprism import InputError

DATA = ratings()
AGREE = "Strongly disagree|Disagree|Neutral|Agree|Strongly agree"
# From the bad end to the good one, where the words have one.
SCALES = [
    AGREE,
    "STRONGLY DISAGREE|somewhat disagree|Neither agree nor disagree|Somewhat Agree|strongly agree",
    "Disagree strongly|Disagree a little|Neither agree or disagree|Agree a little|Agree strongly",
    "Strongly disagree|Disagree|Somewhat disagree|Undecided|Somewhat agree|Agree|Strongly agree",
    "I completely disagree|I tend to disagree|I tend to agree|I completely agree",
    "SD|D|N|A|SA",
    "VD|D|N|S|VS",
    "VP|P|F|G|VG",
    "Extremely dissatisfied|Moderately dissatisfied|Slightly dissatisfied|Neither satisfied nor "
    "dissatisfied|Slightly satisfied|Moderately satisfied|Extremely satisfied",
    "Very unsatisfied|Unsatisfied|Neutral|Satisfied|Very satisfied",
    "Not at all satisfied|Slightly satisfied|Moderately satisfied|Very "
    "satisfied|Completely satisfied",
    "Not at all satisfied|Slightly satisfied|Neutral|Very satisfied|Extremely satisfied",
    "Not satisfied at all|Not very satisfied|Fairly satisfied|Very satisfied",
    "Not satisfied|Satisfied|Very satisfied",
    "Very dissatisfied|Dissatisfied|OK|Satisfied|Delighted",
    "Very unhappy 😠|Unhappy|So-so|Happy|Very happy 😀",
    "Poor|Fair|Good|Very good|Excellent",
    "Poor|Fair|Good|Excellent",
    "Poor|Fair|Average|Good|Excellent",
    "Very poor|Poor|Average|Good|Very good",
    "Terrible|Bad|Okay|Good|Great",
    "Poor|Below average|Average|Above average|Excellent",
    "Unsatisfactory|Needs improvement|Satisfactory|Good|Outstanding",
    "Very poor value|Poor value|Average value|Good value|Very good value",
    "Not at all important|Slightly important|Moderately important|Very important|Extremely "
    "important",
    "Very unimportant|Unimportant|Neutral|Important|Very important",
    "Not important|Somewhat important|Important|Very important|Essential",
    "Extremely unlikely|Somewhat unlikely|Neither likely nor unlikely|Somewhat "
    "likely|Extremely likely",
    "Not at all likely|Not so likely|Somewhat likely|Very likely|Extremely likely",
    "Definitely not|Probably not|Might or might not|Probably yes|Definitely yes",
    "Definitely would not buy|Probably would not buy|Might or might not buy|Probably would buy|"
    "Definitely would buy",
    "Definitely won't|Probably won't|Possibly|Probably will|Definitely will",
    "No|Maybe|Yes",
    "No|Yes, somewhat|Yes, definitely",
    "No, not at all|No, not really|Yes, to some extent|Yes, completely",
    "Never|Rarely|Sometimes|Often|Always",
    "Never|Sometimes|About half the time|Most of the time|Always",
    "Never|Sometimes|Usually|Always",
    "Almost never|Seldom|Occasionally|Frequently|Almost always",
    "Never|Less than once a month|Once a month|2-3 times a month|Once a week|A few times a "
    "week|Daily",
    "Never|Once or twice a year|Once every 3 months|Monthly|Once every 2 weeks|2 to 3 days a week",
    "Very difficult|Difficult|Neither easy nor difficult|Easy|Very easy",
    "Very hard|Somewhat hard|Somewhat easy|Very easy",
    "Very unfavorable|Somewhat unfavorable|Somewhat favorable|Very favorable",
    "Very unfavourably|Somewhat unfavourably|Neither favourably nor unfavourably (neutral)|"
    "Somewhat favourably|Very favourably",
    "Hate it|Dislike it|Neither like nor dislike|Like it|Love it",
    "Dislike a great deal|Dislike somewhat|Neither like nor dislike|Like somewhat|Like a "
    "great deal",
    "Strongly oppose|Oppose|Neutral|Support|Strongly support",
    "Much worse|Somewhat worse|About the same|Somewhat better|Much better",
    "Far below expectations|Below expectations|Meets expectations|Exceeds expectations|"
    "Far exceeds expectations",
    "Much worse than expected|Worse than expected|As expected|Better than expected|"
    "Much better than expected",
    "Very low|Low|Medium|High|Very high",
    "Not at all|A little|A moderate amount|A lot|A great deal",
    "Not at all|To a small extent|To some extent|To a great extent",
    "Not at all helpful|Not so helpful|Somewhat helpful|Very helpful|Extremely helpful",
    "Not well at all|Slightly well|Moderately well|Very well|Extremely well",
    "Very unfair|Unfair|Neutral|Fair|Very fair",
    "Very inappropriate|Inappropriate|Neutral|Appropriate|Very appropriate",
    "Not at all innovative|Slightly innovative|Very innovative|Extremely innovative",
    "Very dirty|Dirty|Neutral|Clean|Very clean",
    "Totalmente en desacuerdo|En desacuerdo|Ni de acuerdo ni en desacuerdo|De acuerdo|"
    "Totalmente de acuerdo",
    "Muy insatisfecho/a|Insatisfecho/a|Neutral|Satisfecho/a|Muy satisfecho/a",
    "Nada satisfecho|Poco satisfecho|Bastante satisfecho|Muy satisfecho",
    "Muy malo|Malo|Regular|Bueno|Muy bueno",
    "Pésima|Mala|Regular|Buena|Excelente",
    "Pas du tout d'accord|Plutôt pas d'accord|Ni d'accord ni pas d'accord|Plutôt d'accord|"
    "Tout à fait d\u2019accord",
    "Pas du tout satisfait(e)|Peu satisfait(e)|Assez satisfait(e)|Très satisfait(e)",
    "Très insatisfait|Plutôt insatisfait|Plutôt satisfait|Très satisfait",
    "Très mauvais|Mauvais|Moyen|Bon|Très bon",
    "Stimme überhaupt nicht zu|Stimme eher nicht zu|Teils/teils|Stimme eher zu|"
    "Stimme voll und ganz zu",
    "Trifft gar nicht zu|Trifft eher nicht zu|Weder noch|Trifft eher zu|Trifft völlig zu",
    "Sehr unzufrieden|Eher unzufrieden|Neutral|Eher zufrieden|Sehr zufrieden",
    "Sehr schlecht|Schlecht|Mittelmäßig|Gut|Sehr gut",
    "Ungenügend|Mangelhaft|Ausreichend|Befriedigend|Gut|Sehr gut",
    "Discordo totalmente|Discordo parcialmente|Não concordo nem discordo|Concordo parcialmente|"
    "Concordo totalmente",
    "Muito insatisfeito|Insatisfeito|Indiferente|Satisfeito|Muito satisfeito",
    "Péssimo|Ruim|Regular|Bom|Ótimo",
]
NO_SCALES = [
    "North|South|East|West",
    "A|B|C|D|E",
    "High school|Middle school|Bachelor|Master",
    "Best Buy|Good Guys|Target|Amazon",
    "Fast food|Fine dining|Casual dining|Cafe",
    "Never married|Married|Divorced|Widowed",
    "Economy|Business|First|Economy Plus",
    "Yes, by phone|Yes, by email|No",
    "Too small|Just right|Too large",
    "Less than 1 year|1-2 years|More than 2 years",
    "Month-to-month|One year|Two year",
    "No|Yes|No internet service",
    "S|M|L|XL",
    "$10 a month|$20 a month|$50 a month",
]


def entry(answers, name="q"):
    return regprism.columns({name: answers * 3}).columns.row(0, named=True)


def worded(column, scale):
    return pl.col(column).replace_strict(dict(enumerate(scale.split("|"), 1)))


@pytest.mark.parametrize("scale", SCALES)
def test_a_scale_is_put_in_order(scale):
    answers = scale.split("|")
    found = entry(list(np.random.default_rng(0).permutation(answers)))
    separator = "; " if "," in scale else ", "
    assert (found["kind"], found["scale"]) == ("rating", separator.join(answers))
    assert found["better"] == "high"
    assert "doubt" not in found["why"]


@pytest.mark.parametrize("words", NO_SCALES)
def test_other_words_are_categories(words):
    assert entry(words.split("|"))["kind"] == "category"


def test_more_of_a_bad_thing_counts_up_and_is_worse():
    found = entry(["Very concerned", "Not at all concerned", "Slightly concerned"])
    assert found["scale"] == "Not at all concerned, Slightly concerned, Very concerned"
    assert found["better"] == "low"


@pytest.mark.parametrize("scale", [AGREE, "Poor|Fair|Good|Very good|Excellent", "SD|D|N|A|SA"])
@pytest.mark.parametrize("unchosen", [1, 2, 3, 5])
def test_a_level_that_nobody_chose_keeps_its_place(scale, unchosen):
    numbers = DATA.filter(pl.col("x1") != unchosen)
    words = numbers.with_columns(worded(name, scale) for name in numbers.columns)
    assert_same(regprism.split(words, "y"), regprism.split(numbers, "y"), ["coefficients"])


@pytest.mark.parametrize("unchosen", [[1], [2], [1, 2]])
def test_a_lone_scale_is_completed_by_its_symmetry(unchosen):
    numbers = DATA.filter(~pl.col("x1").is_in(unchosen))
    words = numbers.with_columns(worded("x1", AGREE))
    assert_same(regprism.split(words, "y"), regprism.split(numbers, "y"), ["coefficients"])


def test_scales_of_different_lengths_stay_apart():
    numbers = DATA.with_columns(ratings(points=7, seed=1)["x3", "x4"])
    words = numbers.with_columns(
        *(worded(name, AGREE) for name in ("y", "x1", "x2")),
        *(worded(name, SCALES[3].replace("Undecided", "Neutral")) for name in ("x3", "x4")),
    )
    assert_same(regprism.split(words, "y"), regprism.split(numbers, "y", "x*"), ["coefficients"])


@pytest.mark.parametrize(
    "word", ["IAP", "Too early to say", "Did not use", "M", "Shop shut", "-99"]
)
def test_a_word_outside_a_whole_scale_is_no_rating(word):
    odd = pl.int_range(400) % 20 == 0
    words = DATA.with_columns(x1=pl.when(odd).then(pl.lit(word)).otherwise(worded("x1", AGREE)))
    result = regprism.split(words, "y")
    gaps = DATA.with_columns(x1=pl.when(~odd).then("x1"))
    assert_same(result, regprism.split(gaps, "y"), ["coefficients"])
    assert any(f'{word} in "x1" (20 cells)' in note for note in result.notes)


@pytest.mark.parametrize(
    ("column", "scale"),
    [
        ("x1", "Strongly disagree|Disagree|Meh|Agree|Strongly agree"),
        ("x1", "Very dissatisfied|Dissatisfied|Neutral|Quite satisfied|Satisfied"),
        ("y", "Wood|Tin|Bronze|Silver|Gold"),
        ("x1", "Very poor|2|3|4|Excellent"),
        ("x1", "Zork|2|3|4|Blim"),
    ],
)
def test_an_order_in_doubt_stops_with_the_files_own_words(column, scale):
    words = DATA.with_columns(worded(column, scale))
    with pytest.raises(InputError) as raised:
        regprism.split(words, "y", "x*")
    (problem,) = raised.value.problems
    assert problem.column == column
    assert set(problem.fixes[0].options["recode"][column]) <= set(scale.split("|"))
    mended = regprism.split(words, "y", "x*", **raised.value.options)
    assert_same(mended, regprism.split(DATA, "y"), ["coefficients"])


@pytest.mark.parametrize(("point", "typed", "rows"), [(4, "Agre", 30), (5, "Strogly agree", 400)])
def test_a_misspelled_answer_has_its_place(point, typed, rows):
    typo = pl.when((pl.int_range(400) < rows) & (pl.col("x1") == point)).then(pl.lit(typed))
    words = DATA.with_columns(x1=typo.otherwise(worded("x1", AGREE)))
    assert_same(regprism.split(words, "y"), regprism.split(DATA, "y"), ["coefficients"])


@pytest.mark.parametrize("number", ["x1", 0])
def test_numbers_among_the_words_are_asked_about(number):
    odd = pl.int_range(400) % 20 == 0
    mixed = DATA.with_columns(x1=pl.when(odd).then(number).cast(str).fill_null(worded("x1", AGREE)))
    with pytest.raises(InputError, match="and also") as raised:
        regprism.split(mixed, "y", "x*")
    expected = DATA.with_columns(x1=pl.when(~odd | (number == "x1")).then("x1"))
    mended = regprism.split(mixed, "y", "x*", **raised.value.options)
    assert_same(mended, regprism.split(expected, "y"), ["coefficients"])
