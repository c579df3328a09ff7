from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from app.service import CurrentService

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parent
_PAGE = (_FOLDER / "index.html").read_text(encoding="utf-8")
_ASSETS = StaticFiles(directory=_FOLDER / "static")

_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
# Trusted types, with no policy to make any, leave a script no way to turn text into markup.
_PAGE_POLICY = (
    f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'"
)
# For frame.html. The report that is written into it brings its own styles, and runs nothing.
_ASSET_POLICY = f"{_NOTHING}; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


@router.get("/")
async def console(service: CurrentService) -> Response:
    has_keys = service.config.api_keys or service.config.predict_keys
    page = _PAGE.replace("{access}", "key" if has_keys else "open")
    return HTMLResponse(page, headers=_headers(_PAGE_POLICY))


@router.get("/static/console/{path:path}")
async def console_asset(request: Request, path: str) -> Response:
    response = await _ASSETS.get_response(path, request.scope)
    response.headers.update(_headers(_ASSET_POLICY))
    return response


def _headers(policy: str) -> dict[str, str]:
    return {
        "Content-Security-Policy": policy,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-cache",  # Or an upgrade could mix old modules with new ones.
    }
