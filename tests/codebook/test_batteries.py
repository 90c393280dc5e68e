"""What a default `x` takes, offers and asks, by batteries. All the surveys are synthetic."""

import pickle

import numpy as np
import polars as pl
import pytest
from surveys import assert_same, blanked, ratings

import regprism
from regprism import InputError

DATA = ratings()
ITEMS = DATA.columns[1:]
ROW = pl.int_range(400)
DUTCH = ["Helemaal oneens", "Oneens", "Neutraal", "Eens", "Helemaal eens"]
MADE_UP = ["Vorp", "Askel", "Tindu", "Brom", "Quell"]
IMPORTANCE = ["Very unimportant", "Unimportant", "Neutral", "Important", "Very important"]
QUALITY = ["Very poor", "Poor", "Fair", "Good", "Very good"]


def drawn(values, seed=0, rows=400):
    return pl.Series(np.random.default_rng(seed).choice(values, rows))


def worded(data, scale, names):
    return data.with_columns(pl.col(names).replace_strict(range(1, len(scale) + 1), scale))


def roles(data, y="y", **options):
    return dict(regprism.columns(data, y, **options).columns["name", "role"].rows())


def having(role, data, **options):
    return [name for name, own in roles(data, **options).items() if own == role]


def stop(data, y="y", **options):
    with pytest.raises(InputError) as raised:
        regprism.split(data, y, **options)
    return raised.value


def same_numbers(result, data):
    assert_same(result, regprism.split(data, "y"), ["coefficients"])


def test_a_battery_is_taken_and_the_rest_is_offered_once_in_the_base():
    boxes = {f"Which have you used? [Shop {k}]": drawn(["Yes", "No"], k) for k in range(5)}
    data = DATA.with_columns(
        **boxes,
        geboren=drawn(range(1940, 2005)),
        site=drawn(range(1, 6), 9),
        tier=drawn(MADE_UP),
        town=drawn(["Oslo", "Lima"]),
    )
    assert having("driver", data) == ITEMS
    assert having("offered", data) == [*boxes, "geboren", "site", "tier"]
    document = regprism.split(data, "y").document
    assert "geboren" in " ".join(document.method)
    assert " ".join([*document.method, *document.notes]).count("geboren") == 1


def test_single_ratings_are_taken_if_their_words_are_known_or_they_go_with_the_outcome():
    apart = {f"town {k}": drawn(["Oslo", "Lima"], k) for k in range(8)}
    more = ratings(drivers=6)
    data = more.select("y", *ITEMS).with_columns(
        **dict(list(apart.items())[:4]), known=worded(more, QUALITY, "x5")["x5"]
    )
    data = data.with_columns(**dict(list(apart.items())[4:]), bare=more["x6"])
    assert having("driver", data) == [*ITEMS, "known", "bare"]


def test_without_a_battery_of_ratings_yes_no_batteries_are_taken_and_then_every_number():
    facts = DATA.select("y", age=drawn(range(18, 90)), floors=drawn([1, 2, 3, 4]))
    assert having("driver", facts) == ["age", "floors"]
    assert having("driver", facts.hstack(DATA.select(pl.col(ITEMS) > 3))) == ITEMS


def test_a_run_of_two_questions_is_two_batteries():
    data = ratings(drivers=6)
    data.columns = [
        "y",
        *(f"{stem} [Part {k}]" for stem in ("The shop", "The app?") for k in "ABC"),
    ]
    batteries = regprism.columns(data).columns["battery"].to_list()
    assert batteries[1:] == ["The shop"] * 3 + ["The app?"] * 3


def test_coded_facts_and_picks_are_no_battery():
    rng = np.random.default_rng(0)
    picks = np.argsort(rng.random((400, 5)), axis=1)[:, :3] + 1
    data = DATA.with_columns(pl.Series(f"top_{k}", each) for k, each in enumerate(picks.T))
    data = data.with_columns(drawn([1, 2, 3], k).alias(name) for k, name in enumerate("abc"))
    assert having("driver", data) == ITEMS


def test_yes_no_and_refused_in_bare_codes_are_no_battery():
    refused = drawn([True, False, False, False])
    coded = (pl.when(refused).then(3).otherwise(drawn([1, 2], k)).alias(f"q{k}") for k in (1, 2, 3))
    assert having("driver", DATA.with_columns(coded)) == ITEMS


def test_a_rating_that_where_fixes_is_left_out():
    assert having("left out", DATA, where="x1=3") == ["x1"]


def test_a_recode_into_fewer_answers_is_left_out_and_a_copy_stays():
    data = DATA.with_columns(
        copy="x1", top=(pl.col("x1") > 3).cast(int), thirds=(pl.col("x2") + 1) // 2
    )
    assert having("left out", data) == ["top", "thirds"]
    assert having("driver", data) == [*ITEMS, "copy"]


@pytest.mark.parametrize("question", ["Zou u ons aanbevelen?", "¿Nos recomendaría a un amigo?"])
def test_a_verdict_in_another_language_is_no_driver(question):
    assert having("left out", ratings(drivers=5).rename({"x5": question})) == [question]


@pytest.mark.parametrize(
    ("verdict", "part"),
    [
        ("I intend to stay with this company", "It is easy to stay informed"),
        ("I would recommend my employer", "I would like more training"),
        ("How likely are you to - Buy again", "How would you rate - Return policy"),
        ("Würden Sie wieder bei uns kaufen?", "Ich finde die Ware immer wieder frisch"),
        ("您是否愿意再次光临", "继续教育的质量"),
    ],
)
def test_an_intention_is_a_verdict_and_a_part_in_like_words_is_not(verdict, part):
    mates = {"x3": "How likely are you to - Get a seat", "x4": "How would you rate - Staff"}
    names = {"x1": verdict, "x2": part} | (mates if " - " in verdict else {})
    assert having("left out", ratings(drivers=6).rename(names)) == [verdict]


def test_a_column_that_is_not_used_stops_nothing():
    data = DATA.with_columns(
        home=drawn(["1", "2", "3", "4", "5+"]), age=drawn([*range(18, 60), 999])
    )
    assert regprism.split(data, "y").roles["term"].to_list() == ITEMS
    numbers = data.with_columns(pl.col("home").str.strip_suffix("+").cast(int))
    assert_same(
        *(regprism.split(d, "y", ["x1", "home"]) for d in (data, numbers)), ["coefficients"]
    )


def test_a_survey_tools_records_are_no_drivers_and_a_group_is_no_label():
    data = worded(DATA, ["very_poor", "poor", "fair", "good", "very_good"], DATA.columns)
    topics = ["water", "latrines", "shelter", "food"]
    data.columns = ["y", *(f"group_xy34/{topic}" for topic in topics)]
    data = data.with_columns(
        _gps_altitude=drawn(np.arange(900.5, 1300)),
        **{"Complete?": drawn(["Complete", "Incomplete"])},
    )
    labels = regprism.split(data, "y").coefficients["label"].to_list()[1:]
    assert labels == [topic.title() for topic in topics]


def test_stock_words_in_another_language_need_no_question():
    same_numbers(regprism.split(worded(DATA, DUTCH, DATA.columns), "y"), DATA)


def test_numbers_at_the_start_of_answers_outrank_their_words():
    cells = [f"{k}___{word.lower().replace(' ', '_')}" for k, word in enumerate(QUALITY, 1)]
    cells[1:3] = ["2___fair", "3___poor"]
    same_numbers(regprism.split(worded(DATA, cells, ITEMS), "y"), DATA)


@pytest.mark.parametrize("names", [ITEMS, DATA.columns])
def test_unknown_words_are_one_question_with_the_order_of_the_rows(names):
    data = worded(DATA, MADE_UP, names)
    (problem,) = stop(data).problems
    assert problem.fixes[0].options == {
        "recode": {name: {word: k for k, word in enumerate(MADE_UP, 1)} for name in names}
    }
    same_numbers(regprism.split(data, "y", **problem.fixes[0].options), DATA)
    for fix in problem.fixes[1:]:
        assert regprism.split(data, "y", **fix.options, higher_is_better=True).model["n"][0] == 400
    table = regprism.columns(data, "y").columns.filter(pl.col("name").is_in(ITEMS))
    assert table["role", "in_doubt"].unique().rows() == [("driver", True)]


def test_an_unknown_answer_that_says_never_is_proposed_as_the_lowest():
    scale = ["Honestly not at all", "Slightly", "Moderately", "Very", "Extremely"]
    data = worded(blanked(DATA.select(pl.all().clip(2)), ITEMS, 0.03, value=1), scale, ITEMS)
    assert list(stop(data).options["recode"]["x1"]) == scale


def test_columns_of_categories_that_share_their_words_raise_no_question():
    data = DATA.with_columns(drawn(MADE_UP, k).alias(f"brand {k}") for k in range(4))
    assert regprism.split(data, "y").roles["term"].to_list() == ITEMS


def test_a_battery_has_one_coding_and_a_word_of_another_scale_is_no_point():
    numbers = DATA.with_columns(pl.col("x3").replace(2, 3))
    data = blanked(worded(numbers, IMPORTANCE, ITEMS), ITEMS, 0.02, value=pl.lit("Agree"))
    same_numbers(regprism.split(data, "y"), blanked(numbers, ITEMS, 0.02))


def test_the_rows_veto_the_order_of_the_words():
    meant = ["Very poor", "Poor", "Good", "Fair", "Very good"]
    data = worded(DATA, meant, ITEMS[:3])
    (problem,) = stop(data).problems
    same_numbers(regprism.split(data, "y", **problem.fixes[0].options), DATA)
    by_words = problem.fixes[1].options["recode"]["x1"]
    assert by_words == {word: k for k, word in enumerate(QUALITY, 1)}


@pytest.mark.parametrize("rows", [50, 200, 1500])
def test_the_rows_veto_no_true_order(rows):
    for seed in range(8):
        data = ratings(rows, seed=seed)
        assert not regprism.columns(worded(data, QUALITY, data.columns)).columns["in_doubt"].any()


def test_no_first_fix_blanks_the_end_of_a_usual_scale():
    data = ratings(3000)
    odd = blanked(data.with_columns(pl.col(ITEMS).clip(1, 4)), ITEMS, 0.15, value=5)
    (problem,) = stop(odd).problems
    assert [list(fix.options) for fix in problem.fixes[:2]] == [["scale"], ["na"]]
    odd = data.with_columns(x1=odd["x1"])
    assert regprism.split(odd, "y").model["n"][0] == 3000


def test_a_zero_for_everyone_who_was_not_asked_is_a_code_and_so_are_rare_ones_beside_it():
    data = ratings(3000)
    coded = blanked(blanked(data, data.columns, 0.01, value=8), data.columns, 0.01, 1, value=9)
    coded = pl.concat([coded, coded.select(pl.all() * 0)[np.arange(30000) % 3000]])
    assert stop(coded).options == {"na": {name: [0, 8, 9] for name in data.columns}}
    floor = data.select((pl.all() - 2).clip(0))
    assert regprism.split(floor, "y").model["n"][0] == 3000


def test_sliders_that_rise_together_are_a_battery_and_shares_of_a_whole_are_not():
    sliders = ratings(points=101).select(pl.col(ITEMS) - 1)
    shares = np.random.default_rng(0).multinomial(1, [0.34, 0.33, 0.33], (400, 6)).mean(axis=1)
    shares[:3] = np.eye(3)
    data = sliders.with_columns(pl.Series(n, 100 * s) for n, s in zip("abc", shares.T, strict=True))
    data = data.with_columns(y=DATA["y"], age=drawn(range(18, 90)))
    assert having("driver", data) == ITEMS


def test_answers_that_a_tool_has_cut_short_keep_their_place():
    cells = ["very_dissatisfied", "dissatisfied", "neither_satisfied_nor_dissatis", "satisfied"]
    same_numbers(regprism.split(worded(DATA, [*cells, "very_satisfied"], ITEMS), "y"), DATA)


def test_a_code_is_one_question_for_its_columns_alone_and_the_codebook_shows_it():
    data = blanked(DATA, ITEMS[:3], 0.1, value=9)
    assert stop(data).options == {"na": {name: [9] for name in ITEMS[:3]}}
    shown = regprism.columns(data, "y")
    assert shown.answers.filter("in_doubt")["name", "answer", "score"].rows() == [
        (name, "9", None) for name in ITEMS[:3]
    ]
    assert "9 may be no answer" in shown.columns["why"][1]


@pytest.mark.parametrize(("rows", "size", "taken"), [(400, 15, "ac"), (60, 6, "ac"), (400, 12, "")])
def test_too_many_drivers_ask_which_batteries(rows, size, taken):
    fives, sevens = ratings(rows, 2 * size), ratings(rows, 2 * size, points=7)
    parts = {"a": fives[:, 1 : size + 1], "b": sevens[:, 1 : size + 1], "c": fives[:, size + 1 :]}
    data = pl.DataFrame(
        {"y": fives["y"]} | {f"{p}_{c.name}": c for p, part in parts.items() for c in part}
    )
    assert len(having("driver", data)) == 3 * size
    if not taken:
        assert regprism.split(data, "y").roles.height == 3 * size
        return
    (problem,) = stop(data).problems
    assert problem.fixes[0].options == {"x": [n for n in data.columns if n[0] in taken]}
    assert regprism.split(data, "y", **problem.fixes[1].options).roles.height == 3 * size


def test_the_batteries_to_go_on_with_raise_no_second_question():
    fives, sevens = ratings(400, 50), ratings(400, 1, points=7)
    near, far = [f"a_{k}" for k in range(25)], [f"b_{k}" for k in range(25)]
    fives.columns = ["y", *near, *far]
    (problem,) = stop(worded(fives, MADE_UP, near).with_columns(sevens["y"])).problems
    assert problem.fixes[0].options == {"x": far}


@pytest.mark.parametrize("options", [{}, {"x": ["x2", "x1"], "na": {"x2": 1}, "weights": "w"}])
def test_a_result_holds_the_codebook_that_it_used(options):
    data = worded(DATA, QUALITY, "x1").with_columns(
        pl.when(ROW < 100).then("x4"), w=1 + ROW % 3 / 2, age=18 + ROW % 50
    )
    result = regprism.split(data, "y", **options)
    book = pickle.loads(pickle.dumps(result)).codebook
    assert_same(book, regprism.columns(data, "y", **options))
    assert set(book.columns.filter(role="driver")["name"]) == set(result.roles["term"])
    counts = DATA["x1"].value_counts().sort("x1")["count"]
    assert book.answers.filter(name="x1")["answer", "score", "n"].rows() == list(
        zip(QUALITY, range(1, 6), counts, strict=True)
    )


def test_the_answers_count_what_is_no_answer_and_quote_nobody():
    cells = {0: "Don't know", 1: "Don't know", 2: "ask the night porter about it"}
    data = worded(DATA, QUALITY, "x1")
    data = data.with_columns(x1=ROW.replace_strict(cells, default=pl.col("x1")))
    answers = regprism.columns(data).answers.filter(name="x1").drop_nulls("score")
    assert answers["answer"].to_list() == QUALITY
    gaps = regprism.columns(data).answers.filter(pl.col("score").is_null())
    assert sorted(gaps["answer", "n"].rows()) == [("(stray text)", 1), ("Don't know", 2)]


@pytest.mark.parametrize("label", ["Email", "Overall satisfaction", "Age", "Complaints"])
def test_a_label_changes_no_number(label):
    data = worded(DATA, DUTCH, "x1")
    plain, named = (
        regprism.split(data, "y", labels=each) for each in (None, {"x1": label, "x2": "id"})
    )
    for table in ("coefficients", "roles"):
        assert named.tables[table].drop("label").equals(plain.tables[table].drop("label"))
    assert named.coefficients["label"][1] == label


@pytest.mark.parametrize("name", ["Overall satisfaction", "Zou u ons aanbevelen?", "Overall"])
def test_an_outcome_is_proposed(name):
    table = regprism.columns(DATA.select(*ITEMS, pl.col("y").alias(name))).columns
    assert table.filter("likely_outcome")["name"].to_list() == [name]
    assert table["role"].count() == 0


def test_a_stem_that_asks_for_overall_satisfaction_outranks_a_passing_overall():
    stem = "Overall, how satisfied are you with the following?"
    names = ["Overall, do you travel by bus or by train?", f"{stem} [Pay]", f"{stem} [Hours]"]
    data = DATA.select(*ITEMS[:3]).rename(dict(zip(ITEMS, names, strict=False)))
    table = regprism.columns(data).columns
    assert table.filter("likely_outcome")["name"].to_list() == [names[1]]


def test_a_field_book_is_read_as_one():
    plots = pl.int_range(60)
    book = pl.select(
        entry=pl.format("L{}", plots % 20),
        rep=plots // 20 + 1,
        test_weight=70 + plots % 7 / 3,
        lodging=plots % 5 + 1,
    )
    assert regprism.columns(book).columns["field_role", "kind", "better"].rows() == [
        ("entry", "category", None),
        ("block", "category", None),
        ("trait", "quantity", "high"),
        ("trait", "quantity", "low"),
    ]
