import pytest

pytest.register_assert_rewrite("tests.core.exports.engines")


@pytest.fixture(params=["onnx", "sqlite", "postgres"])
def engine(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgres"])
def dialect(request):
    return request.param
