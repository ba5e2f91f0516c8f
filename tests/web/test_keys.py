"""A retry key: the same content is answered as the first time, and other content is refused."""

import pytest

import goodarm as ga
from goodarm.storage import open_log
from tests.support.serving import client_for, stored_study
from tests.web.previewing import Uploads

pytestmark = pytest.mark.slow


@pytest.fixture
def path(tmp_path):
    return stored_study(tmp_path, budget=3)


@pytest.fixture
def post(path):
    """Each request meets a server that has just started."""

    def posting(route, **body):
        with ga.Study.open(path) as study:
            query = {"study": Uploads(study).mark} if route.startswith("/page") else {}
            return client_for(study).post(route, params=query, json=body).json()

    return posting


def values(path):
    with ga.Study.open(path) as study:
        return study.export()["value"].to_list()


def test_an_old_key_with_a_new_value_is_refused_on_the_page_and_in_the_interface(post, path):
    for _ in range(2):
        assert post("/page/record", arm="a", value="7", key="k") == {"said": ['Recorded 7 for "a".']}
    assert "with other values" in post("/page/record", arm="a", value="70", key="k")["error"]
    assert "with other values" in post("/api/record", arm="a", values=[70], key="k")["error"]
    assert post("/api/record", arm="a", values=[7], key="k")["trials"] == 1
    assert values(path) == [7]


def test_a_key_gets_the_same_batch_even_if_it_was_short_and_no_other(post, path):
    first = post("/api/ask", n=5, key="k")
    assert post("/api/ask", n=5, key="k") == first
    for n in (2, 3, 6):
        assert "with other values" in post("/api/ask", n=n, key="k")["error"]
    assert values(path) == [None] * 3


def test_on_the_page_a_key_gets_its_batch_at_any_size_until_that_is_closed(post, path):
    first = post("/page/ask", n=2, key="k")
    assert post("/page/ask", n=2, key="k") == first
    post("/page/tell", results=[{"id": 1, "value": "7"}])
    again = post("/page/ask", n=1, key="k")
    assert (again["first"], again["last"]) == (1, 2)
    assert "whose answer was lost" in again["said"][1]
    post("/page/tell", results=[{"id": 2, "value": "not run"}])
    assert [post("/page/ask", n=1, key="k")["first"] for _ in range(2)] == [3, 3]


def test_a_key_whose_change_was_undone_is_free_again(post, path):
    post("/page/record", arm="a", value="7", key="k")
    post("/page/undo", change=1, seen=1)
    post("/page/record", arm="a", value="7", key="k")
    assert values(path) == [None, 7]


def test_keys_that_an_earlier_release_stored_still_count(post, path):
    log = open_log(path, create=False)
    log.header()
    with log.writing():
        log.append(1, {"kind": "ask", "first": 1, "arms": [0, 1, 2], "rng": [1, 0, 0], "key": "page-1"})
        log.append(2, {"kind": "record", "arms": [1, 1], "values": [4.0, 5.5], "key": "monday"})
    log.close()
    assert post("/page/ask", n=24, key="page-1")["last"] == 3
    assert "with other values" in post("/api/ask", n=2, key="page-1")["error"]
    assert post("/api/record", arm="b", values=[4, 5.5], key="monday")["trials"] == 2
    assert "with other values" in post("/api/record", arm="b", values=[4], key="monday")["error"]
    assert len(values(path)) == 5


def test_a_previews_key_is_refused_with_another_file(path):
    with ga.Study.open(path) as study:
        uploads = Uploads(study)
        view = uploads.preview(table := b"arm,value\na,7\n")
        assert "Nothing was recorded" in uploads.store(b"arm,value\na,70\n", view)
        assert uploads.store(table, view) == uploads.store(table, view) == "Took 1 new result."
        assert "with other values" in uploads.store(b"arm,value\na,70\n", view)
    assert values(path) == [7]
