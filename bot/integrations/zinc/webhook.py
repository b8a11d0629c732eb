"""The route for Zinc's webhooks. Nothing in one is believed: its order is read again."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bot.purchase.order import tracking
from bot.purchase.store import Store
from bot.slack.transport import bounded_body
from commerce.merchants.zinc.webhooks import is_signed, order_named


def routes(store: Store, webhook_secret: str) -> list[Route]:
    async def receive(request: Request) -> Response:
        body = await bounded_body(request)
        if body is None:
            return Response(status_code=413)
        if not is_signed(body, request.headers.get("x-webhook-signature", ""), webhook_secret):
            return Response(status_code=401)
        order_id = order_named(body)
        if order_id is None:
            return Response(status_code=400)
        await run_in_threadpool(tracking.prompt, store, order_id)
        return Response(status_code=204)

    return [Route("/zinc/webhook", receive, methods=["POST"])] if webhook_secret else []
