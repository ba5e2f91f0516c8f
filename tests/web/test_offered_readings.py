"""The readings that the page for a file offers, in a browser."""

import pytest
from playwright.sync_api import expect

from goodarm.study.catalog import Catalog
from tests.support.browser import look, press
from tests.support.serving import showing

OFFERS = {
    "Taster,Old recipe,New recipe\nT1,6,7\nT2,5,8\nT3,7,7\n": (
        'Each of "Old recipe", "New recipe" is an arm',
        'an arm from each of "Old recipe", "New recipe"',
    ),
    "dose,response\n0,1.2\n0,1.5\n10,3.4\n10,3.1\n": ('"dose" names the arm', 'results from "response"'),
    "strain,mean,sd,n\nwild,4.15,0.52,6\nmutant,5.31,0.61,5\n": (
        '"mean" is a mean, "sd" its standard deviation and "n" its count',
        'summaries from "mean", "sd", "n"',
    ),
}


@pytest.mark.slow
def test_one_button_gives_the_right_reading(page, tmp_path):
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/file?"))
        for at, (text, (button, account)) in enumerate(OFFERS.items()):
            page.locator(".drop input").set_input_files({"name": "t.csv", "mimeType": "", "buffer": text.encode()})
            expect(page.get_by_role("button", name=button, exact=True)).to_be_visible()
            if at == len(OFFERS) - 1:
                look(page, "file-offers")
            press(page, button)
            expect(page.locator(".account")).to_contain_text(account)
