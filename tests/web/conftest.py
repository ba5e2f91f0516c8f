import json

import pytest

from tests.support.browser import browser, page  # noqa: F401
from tests.support.serving import home_client
from tests.web.previewing import YIELDS


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    with home_client(tmp_path_factory.mktemp("studies")) as client:

        def reading(content, question=YIELDS, look=None, window=None, **how):
            query = {"name": "t.csv", "how": json.dumps(how), "asked": json.dumps({"question": question, "look": look})}
            answer = client.post("/page/file", content=content, params=query | (window or {}))
            assert answer.is_success, answer.text
            return answer.json()

        yield reading
