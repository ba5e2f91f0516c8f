from contextlib import closing

import pytest

from tests.support.postgres import Relay, postgres_study


@pytest.fixture
def memory():
    return None


@pytest.fixture
def sqlite(tmp_path):
    return tmp_path / "study.db"


@pytest.fixture
def postgres():
    with postgres_study() as url:
        yield url


@pytest.fixture
def relay(postgres):
    with closing(Relay(postgres)) as relay:
        yield relay


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def storage(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)
