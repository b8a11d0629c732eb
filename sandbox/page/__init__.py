"""The demo's chat page: static files, served under a policy that keeps them on this machine."""

from importlib.resources import files
from pathlib import PurePath

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


async def serve(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    media_type = MEDIA_TYPES.get(PurePath(name).suffix)
    file = next((each for each in files(__name__).iterdir() if each.name == name), None)
    if not file or not media_type:
        return Response(status_code=404)
    return Response(file.read_bytes(), headers=HEADERS, media_type=media_type)


routes = [Route(path, serve) for path in ("/", "/sandbox/", "/page/{name}")]
