"""Uploads as the page sends them."""

import json

from goodarm.study.study import commands_of
from tests.support.serving import client_for

YIELDS = {"above": 40, "bounded": [0, 100]}


class Uploads:
    def __init__(self, study):
        self.study, self.client, self.mark = study, client_for(study), commands_of(study).queries.mark

    def _post(self, route, content, how, **query):
        query = {"study": self.mark, "name": "t.csv", "how": json.dumps(how), **query}
        return self.client.post(f"/page/{route}", content=content, params=query).json()

    def preview(self, content, **how):
        return self._post("upload/preview", content, how)

    def store(self, content, view):
        answer = self._post("upload", content, view["how"], seal=view["effect"]["seal"])
        return answer.get("error") or " ".join(answer["said"])

    def upload(self, content, **how):
        return self.store(content, self.preview(content, **how))
