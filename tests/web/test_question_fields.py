"""The question's fields, read and filled."""

import pytest

from goodarm.study.catalog import Catalog
from tests.support.serving import showing

ONE = {"label_all": False, "cheapest": False}
GUARDS = {
    "2": {"quantile": 0.95, "beats": "b", "by": "-5%", "minimize": True, "tolerance": "1%"},
    "impurity": {"bounded": [0, 20], "below": 0, "tolerance": 0.5},
    "ok": {"binary": True, "beats": "b", "by": 0.02, "minimize": False},
    "mass": {"normal": True, "pooled": True, "above": -3},
}
BODIES = [
    {"binary": True, "above": 0.7, "tolerance": 0.007, "blocks": 12} | ONE | {"label_all": True},
    {"bounded": [1, 5], "below": 0, "blocks": True, "guards": GUARDS, "confidence": 0.999} | ONE,
    {"number": True, "per_column": "n", "beats": "b", "by": "-2.9%", "tolerance": "1%", "minimize": True} | ONE,
    {"number": True, "covariate": True, "beats": "a", "tolerance": "1%", "minimize": False} | ONE | {"cheapest": True},
    {"sigma": 2, "beats": "a", "by": 3, "minimize": False} | ONE,
    {"quantile": 0.57, "near_best": "2%", "top": 2, "minimize": True, "items": 30, "generalize": False},
    {"normal": True, "pooled": False, "near_best": 0, "top": 1, "minimize": False},
    {"binary": True, "above": 0.5, "items": ["a, b", "c"], "weights": [1, 2.5]} | ONE,
    {"binary": True, "above": 0.5, "items": ["a", "c"], "subjects": ["law, old", "7"]} | ONE,
]


@pytest.mark.slow
def test_a_form_that_is_filled_from_a_body_gives_that_body_whatever_it_held(page, tmp_path):
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/new?"))
        for body in [*BODIES, *BODIES[::-1]]:
            read = page.evaluate(
                """async (body) => {
                    const { fillQuestion, questionOf } = await import("./static/question.js");
                    const { designOf } = await import("./static/design.js");
                    const form = document.forms.new;
                    fillQuestion(form, body);
                    return JSON.parse(JSON.stringify({ ...questionOf(form), ...designOf(form) }));
                }""",
                body,
            )
            assert read == {"confidence": 0.95} | ({} if "items" in body else {"blocks": False}) | body
