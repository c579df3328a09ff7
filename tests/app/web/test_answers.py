import asyncio

import pytest

from app.web.answers import file_response


@pytest.mark.parametrize("size", [1, 512 << 10, 1_200_000])
def test_a_file_ends_in_the_same_turn_of_the_loop_as_its_last_byte(tmp_path, size):
    """Else a caller's next large request could arrive first, and lose its connection."""
    (path := tmp_path / "answer").write_bytes(content := (b"0123456" * size)[:size])
    events = []

    async def send(message):
        events.append(message.get("body", b"") if message.get("more_body", True) else "end")
        asyncio.get_running_loop().call_soon(events.append, None)

    scope = {"type": "http", "asgi": {"spec_version": "2.3"}}
    asyncio.run(file_response(path, "text/csv", {})(scope, asyncio.Event().wait, send))
    *earlier, last = events[: events.index("end")]
    assert last and b"".join([*filter(None, earlier), last]) == content
