"""In Python, each control takes one value for all the articles, or one for each."""

import numpy as np
import pandas as pd
import pytest

from qhg import Controls, InputError
from qhg.models.article_controls import controls_of_each


def test_a_list_gives_each_article_its_own_value():
    given = {
        "prefix": ["为何", None],
        "must_include": [["地铁", "零点"], []],
        "must_exclude": ["涨价", "停运"],
        "max_characters": [30, 20],
        "min_characters": 5,
    }
    shared = {"must_exclude": ["涨价", "停运"], "min_characters": 5}
    assert controls_of_each(given, 2) == [
        Controls("为何", ["地铁", "零点"], max_characters=30, **shared),
        Controls(max_characters=20, **shared),
    ]


def test_columns_are_read_by_position_and_empty_cells_set_nothing():
    rows = pd.DataFrame(
        {
            "prefix": [np.nan, "为何"],
            "must_include": [None, np.array(["地铁", "零点"])],
            "max_characters": [None, 20],
            "min_characters": pd.array([None, 5], "Int64"),
        },
        index=[1, 0],
    )
    first, second = controls_of_each(dict(rows.items()), 2)
    assert first == Controls()
    assert second == Controls("为何", ["地铁", "零点"], max_characters=20, min_characters=5)
    assert isinstance(second.max_characters, int)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"prefix": ["为何"]}, "2 articles but 1 values of prefix"),
        ({"must_include": [["地铁"]]}, "2 articles but 1 values of must_include"),
        ({"max_characters": [20, 1]}, "Article 2: max_characters"),
        ({"must_exclude": pd.Series(["地铁", "零点"])}, "a list of lists"),
        ({"must_include": ["地铁", None]}, "a list of lists"),
    ],
)
def test_a_wrong_or_ambiguous_list_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        controls_of_each(given, 2)


def test_generate_gives_each_article_what_it_would_get_alone(copy_model, pairs):
    article, prefixes, limits = pairs[0]["article"], ["青河", "地铁"], [None, 12]
    alone = [
        copy_model.generate(article, prefix=prefix, max_characters=limit)
        for prefix, limit in zip(prefixes, limits, strict=True)
    ]
    assert copy_model.generate([article] * 2, prefix=prefixes, max_characters=limits) == alone
    assert [headline[:2] for headline in alone] == prefixes
    with pytest.raises(InputError, match="Article 2: The article does not mention '福建'"):
        copy_model.generate([article] * 2, must_include=[["地铁"], ["福建"]])
