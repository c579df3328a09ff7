"""Swagger UI, from files that come with the service."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

ASSETS = "/static/swagger"

router = APIRouter(include_in_schema=False)

# Swagger UI makes an element of every token in an answer, and megabytes of them freeze the page.
# So a long one is shown plain and cut short. Download and Copy still give all of it.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lineal - Swagger UI</title>
<link rel="stylesheet" href="{root}{assets}/swagger-ui.css">
<link rel="icon" href="{root}{assets}/favicon.png">
<div id="swagger-ui"></div>
<script src="{root}{assets}/swagger-ui-bundle.js"></script>
<script>
const MOST_SHOWN = 30000;
const NOTE = "Only the start of this long answer is shown. Download gives all of it.";

const cutShort = (Original, { React }) => (props) => {
  if (!(props.children?.length > MOST_SHOWN)) return React.createElement(Original, props);
  const text = `${NOTE}\\n\\n${props.children.slice(0, MOST_SHOWN)}…`;
  return React.createElement("pre", { className: "microlight" }, text);
};

SwaggerUIBundle({
  url: '{root}/openapi.json',
  dom_id: "#swagger-ui",
  deepLinking: true,
  showExtensions: true,
  showCommonExtensions: true,
  tryItOutEnabled: true,
  validatorUrl: null,
  plugins: [{ wrapComponents: { SyntaxHighlighter: cutShort } }],
});
</script>
</html>
""".replace("{assets}", ASSETS)


@router.get("/docs")
async def swagger_ui(request: Request) -> Response:
    return HTMLResponse(_PAGE.replace("{root}", request.scope["root_path"]))
