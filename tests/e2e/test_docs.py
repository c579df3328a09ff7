import re

import pytest

from tests.e2e.harness import ok


@pytest.fixture(scope="module")
def schema(api):
    return ok(api.get("/openapi.json"))


def operations(schema):
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield method, path, operation


def test_the_page_needs_no_internet(api):
    links = re.findall(r'(?:src|href)="([^"]+)"', api.get("/docs").text)
    assert any(link.endswith(".js") for link in links)
    for link in links:
        assert link.startswith("/static/")
        assert api.get(link).status_code == 200


def test_every_reference_resolves(api, schema):
    referred = re.findall(r'"#/components/schemas/([^"]+)"', api.get("/openapi.json").text)
    assert set(referred) == set(schema["components"]["schemas"])


def test_every_route_has_an_id_a_typed_answer_and_its_errors(schema):
    ids = [operation["operationId"] for *_, operation in operations(schema)]
    assert len(ids) == len(set(ids))
    assert {"train_model", "predict", "upload_dataset"} <= set(ids)
    for _, path, operation in operations(schema):
        assert "/health/" in path or "401" in operation["responses"]
        for status, response in operation["responses"].items():
            assert status == "204" or all(each["schema"] for each in response["content"].values())


def test_uploads_get_a_file_picker(schema):
    form = schema["paths"]["/datasets"]["post"]["requestBody"]["content"]["multipart/form-data"]
    assert form["schema"]["properties"]["file"]["format"] == "binary"


def example_requests(schema):
    """Each request that the page fills in by itself, top to bottom."""
    for method, path, operation in operations(schema):
        given = {
            parameter["name"]: parameter["schema"]["example"]
            for parameter in operation.get("parameters", ())
            if "example" in parameter["schema"]
        }
        in_path = re.findall(r"{(\w+)}", path)
        if not set(in_path) <= set(given):
            continue
        url = path.format(**given)
        query = {name: value for name, value in given.items() if name not in in_path}
        content = operation.get("requestBody", {}).get("content", {})
        for example in content.get("application/json", {}).get("examples", {}).values():
            yield method, url, {"params": query, "json": example["value"]}
        if "example" in content.get("text/csv", {}):
            csv = {
                "content": content["text/csv"]["example"],
                "headers": {"Content-Type": "text/csv"},
            }
            yield method, url, {"params": query, **csv}
        if not content:
            yield method, url, {"params": query}


def test_the_examples_succeed_as_they_stand(api, schema):
    api.train_houses("warm-worker")
    requests = list(example_requests(schema))
    assert len(requests) > 10
    for method, url, arguments in requests:
        response = api.request(method, url, **arguments)
        assert response.is_success, (method, url, response.text)
        assert not url.endswith("/train") or response.json()["status"] == "succeeded"
