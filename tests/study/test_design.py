"""Conditions, and the order of trials."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Literal

import pytest

from sensepipe import BadPipeline, Color, Study, Vec3
from sensepipe_plugins.study.shuffling import balanced_order, shuffled
from support.studies import alone, pilot


class Echo(Study):
    def trial(self, size: float, word: str = "none", count: int = 1, loud: bool = False):
        yield self.pause()
        return {"given": repr((size, word, count, loud)), "random": self.rng.random()}

    def questions(self):
        return {"age": (yield self.ask("Age?", [20, 30]))}


def column(rows, name):
    return [row.get(name) for row in rows]


def problems(cls=Echo, **settings):
    with pytest.raises(BadPipeline) as caught:
        alone(cls, "unused", **settings)
    return str(caught.value)


def test_factors_are_crossed_repeated_and_shuffled_by_participant_and_sitting(tmp_path):
    design = {"conditions": [{"size": 1}, {"size": 2}], "factors": {"word": list("abc")}}
    orders = [
        column(pilot(Echo, tmp_path / str(number), repeats=3, **design, **whose), "given")
        for number, whose in enumerate([{}, {}, {"participant": "P2"}, {"sitting": 2}])
    ]
    assert Counter(orders[0]) == {repr((s, w, 1, False)): 3 for s in (1.0, 2.0) for w in "abc"}
    assert orders[0] == orders[1] and len(set(map(tuple, orders))) == 3


def test_rounds_have_each_condition_once(tmp_path):
    sizes = column(
        pilot(Echo, tmp_path, factors={"size": [1, 2, 3]}, repeats=4, order="rounds"), "size"
    )
    rounds = [tuple(sizes[start : start + 3]) for start in range(0, 12, 3)]
    assert [sorted(each) for each in rounds] == [[1, 2, 3]] * 4 and len(set(rounds)) > 1


def test_an_order_is_the_same_for_ever(tmp_path):
    """A change here would reorder every sitting that is resumed after an upgrade."""
    rows = pilot(Echo, tmp_path, factors={"size": list(range(8))})
    assert column(rows, "size") == [7, 5, 3, 2, 1, 4, 0, 6]


def test_every_order_is_about_as_likely():
    counts = Counter("".join(shuffled("abcd", "P", number)) for number in range(4800))
    chi_squared = sum((count - 200) ** 2 / 200 for count in counts.values())
    assert len(counts) == 24 and chi_squared < 49.7  # p = 0.001, with 23 degrees of freedom


@pytest.mark.parametrize("count", range(2, 8))
def test_a_balanced_square_has_each_block_in_each_place_and_after_each_other(count):
    times = 1 + count % 2
    rows = [balanced_order(count, number) for number in range(5, 5 + count * times)]
    places = Counter((place, item) for row in rows for place, item in enumerate(row))
    pairs = Counter(pair for row in rows for pair in pairwise(row))
    assert (len(places), set(places.values())) == (count * count, {times})
    assert (len(pairs), set(pairs.values())) == (count * (count - 1), {times})


def test_blocks_are_counterbalanced_around_practice_and_a_questionnaire(tmp_path):
    blocks = [{"name": "warm", "practice": True, "factors": {"word": ["w"]}}]
    blocks += [{"name": name, "factors": {"word": [name]}} for name in "ab"]
    blocks += [{"name": "about", "trial": "questions"}]
    design = {"blocks": blocks, "block_order": "balanced", "factors": {"size": [1]}}
    one, two = (pilot(Echo, tmp_path, participant=name, **design) for name in ("lab3-01", "P2"))
    assert column(one, "word") == ["w", "a", "b", None]
    assert column(two, "block") == ["warm", "b", "a", "about"]
    assert column(one, "practice") == [True, False, False, False] and one[-1]["age"] in (20, 30)
    assert "needs a number" in problems(participant="Ann", **design)


def test_catch_trials_are_their_share_of_a_block(tmp_path):
    design = {"factors": {"size": [1, 2]}, "repeats": 8, "catch_trials": [{"size": 0}]}
    rows = pilot(Echo, tmp_path, catch_share=0.2, **design)
    counts = Counter((row["size"], row["catch"]) for row in rows)
    assert counts == {(1, False): 8, (2, False): 8, (0, True): 4}
    assert not all(column(rows, "catch")[-4:])


def test_a_spoilt_trial_comes_again_later_but_not_for_ever(tmp_path):
    class Blinks(Study):
        def trial(self, size: int):
            yield self.pause()
            return {"spoilt": size == 0 or (size == 1 and self.this_trial.attempt == 1 and "blink")}

    rows = pilot(Blinks, tmp_path, factors={"size": list(range(10))}, retries=3)
    tries = {size: [r["spoilt"] for r in rows if r["size"] == size] for size in range(3)}
    assert tries == {0: ["yes"] * 4, 1: ["blink", None], 2: [None]}
    assert column(rows, "trial") == list(range(1, 15))


CLEAN = "size,word,count,loud\n0.5,none,2,true\n1250,007,,false\n"
SAVED = [
    CLEAN,
    "\ufeffSize;Word;Count;Loud;;\r\n0,5;none;2,0;TRUE;;\r\n;;;;;\r\n1250;007;;FALSE;;\r\n",
    'Pilot 3, May\n\nsize\tword\tcount\tloud\n5E-01\t"none"\t2\tyes\n 1250 \t007\t\t0\n\n',
]


@pytest.mark.parametrize("text", SAVED)
def test_a_table_is_typed_by_the_trial_however_it_was_saved(tmp_path, text):
    (file := tmp_path / "c.csv").write_bytes(text.encode())
    rows = pilot(Echo, tmp_path, conditions=file, order="fixed")
    assert column(rows, "given") == ["(0.5, 'none', 2, True)", "(1250.0, '007', 1, False)"]


def test_one_column_may_have_decimal_commas_and_others_are_labels(tmp_path):
    for name, text, notes in [("a", "size\n0,5\n", [None]), ("b", 'size,n\n.5,"x\ny"', ["x\ny"])]:
        (file := tmp_path / "c.csv").write_text(text, "utf-8")
        rows = pilot(Echo, tmp_path / name, conditions=file)
        assert (column(rows, "size"), column(rows, "n")) == ([0.5], notes)


class Typed(Study):
    def trial(self, side: Literal["l", "r"], place: Vec3, color: Color, picture: Path):
        yield self.pause()
        return {"twice": place * 2, "size": picture.stat().st_size}


def test_a_condition_may_be_a_choice_a_vector_a_colour_or_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.png").write_bytes(b"123")
    good = 'side,place,color,picture\nl,"[1, 2, 3]",red,a.png\n'
    Path("c.csv").write_text(good, "utf-8")
    (row,) = pilot(Typed, tmp_path, conditions="c.csv")
    assert (row["twice"], row["size"], row["picture"]) == ([2, 4, 6], 3, "a.png")
    for right, wrong in [("l,", "x,"), ("red", "rde"), ("a.png", "b.png"), ("3]", "3")]:
        Path("c.csv").write_text(good.replace(right, wrong), "utf-8")
        assert "c.csv: on line 2" in problems(Typed, conditions="c.csv")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("size,count\n1,2.5", 'line 2, count is "2.5", which is not a whole number'),
        ("size,word\n1,a\nbig,b", 'line 3, size is "big", which is not a number'),
        ("word,size\na,1\nb,2\nTotal,3", "line 4, which looks like a sum"),
        ("size;word\n1.250;a", "may be thousands or a fraction"),
        ("size,word\n1,#N/A", 'word is "#N/A", which is a spreadsheet\'s error'),
        ("size,word\n,a", "must not be empty"),
        ("size,wrod\n1,a", 'takes no "wrod". Did you mean word?'),
        ("size (mm),word\n1,a", "Did you mean size?"),
        ("size,Size\n1,2", 'two columns called "size"'),
        ("size,block\n1,2", 'its own column "block"'),
        ("size,word\n", "no rows"),
        ("1,2\n3,4", "needs a header"),
    ],
)
def test_a_fault_in_a_table_is_found_by_the_check(tmp_path, text, words):
    (file := tmp_path / "c.csv").write_text(text, "utf-8")
    assert words in problems(conditions=file)


class Untyped(Study):
    def trial(self, value):
        yield self.pause()


def test_a_parameter_with_no_type_takes_only_plain_numbers_and_words(tmp_path):
    (file := tmp_path / "c.csv").write_text("value;n\n2;a\n0,5;b\nred;c\n", "utf-8")
    rows = pilot(Untyped, tmp_path, conditions=file, order="fixed")
    assert column(rows, "value") == [2, 0.5, "red"]
    for cell in ("FALSE", "1.250", "1 250,5", "[0, 1]"):
        file.write_text(f"value;n\n{cell};a\n", "utf-8")
        assert f'"{cell}", which may be text or not' in problems(Untyped, conditions=file)


STAIRS = {"varies": "size", "range": [1, 9]}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "trial needs size"),
        ({"factors": {"size": ["big"]}}, 'size cannot be "big"'),
        ({"factors": {"size": []}}, "size has no levels"),
        ({"factors": {name: list(range(99)) for name in "abcde"}}, "limit of 100,000"),
        ({"factors": {"size": [1]}, "conditions": [{"size": 2}]}, "in one place"),
        ({"factors": {"size": [1]}, "staircases": {"s": STAIRS}}, "in one place"),
        ({"staircases": {"s": STAIRS | {"range": [0, 1]}}}, 'scale = "linear"'),
        ({"staircases": {"s": STAIRS | {"down": 3}}}, 'only for method = "up_down"'),
        ({"staircases": {"s": STAIRS}, "repeats": 2}, "Leave out repeats"),
        ({"blocks": [{"trial": "qestions"}]}, "Did you mean questions?"),
    ],
)
def test_a_fault_in_the_design_is_found_by_the_check(settings, words):
    assert words in problems(**settings)
