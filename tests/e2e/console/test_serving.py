"""What holds without a browser."""

import re

from tests.e2e.harness import problem


def test_the_page_may_load_only_from_the_service(api):
    policy = api.get("/").headers["content-security-policy"]
    sources = {name: rest for name, *rest in map(str.split, policy.split(";"))}
    assert sources["default-src"] == sources["frame-ancestors"] == ["'none'"]
    assert sources["script-src"] == sources["style-src"] == sources["connect-src"] == ["'self'"]


def test_every_module_that_is_imported_is_served(api):
    waiting = [api.base_url.join(src) for src in re.findall(r'src="(.+\.js)"', api.get("/").text)]
    seen = set()
    while waiting:
        seen.add(address := waiting.pop())
        response = api.get(address)
        assert response.headers["content-type"].startswith("text/javascript"), address
        waiting += set(map(address.join, re.findall(r'from "(.+)";', response.text))) - seen
    assert len(seen) > 10


def test_only_assets_are_served(api):
    problem(api.get("/static/console/%2e%2e/routes.py"), 404)
    problem(api.get("/static/console/absent.js"), 404)
