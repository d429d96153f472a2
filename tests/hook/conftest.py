import pytest
from hook.drivers import DRIVERS, Claude


@pytest.fixture(params=DRIVERS, ids=lambda kind: kind.name)
def agent(request, tmp_path):
    return request.param(tmp_path)


@pytest.fixture
def claude(tmp_path):
    return Claude(tmp_path)
