"""A small Slack app and its blocks, for the tests of the stand-ins."""

import threading
import time
from contextlib import contextmanager
from wsgiref.simple_server import make_server

import httpx
import link
from slack_bolt import App, BoltResponse
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.adapter.wsgi import SlackRequestHandler
from slack_sdk import WebClient

from sandbox.server import Sandbox

USER = "UREQUESTER"
HTTP = httpx.Client(timeout=60)


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **more):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}, **more}


def button(action_id, **more):
    return {"type": "button", "action_id": action_id, "text": plain(action_id.title()), **more}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def menu(kind, action_id, *values, **more):
    options = [{"text": plain(value.title()), "value": value} for value in values]
    return {"type": kind, "action_id": action_id, "options": options, **more}


def field(name, element, **more):
    element = element | {"action_id": f"{name}_input"}
    label = plain(name.title())
    return {"type": "input", "block_id": name, "label": label, "element": element, **more}


QUANTITY = {"type": "number_input", "is_decimal_allowed": False, "min_value": "1"}
FORM = {
    "type": "modal",
    "callback_id": "cart",
    "title": plain("Edit the cart"),
    "submit": plain("Save"),
    "notify_on_close": True,
    "blocks": [
        field("quantity", QUANTITY | {"initial_value": "1"}),
        field("colour", menu("static_select", "", "blue", "black"), optional=True),
        field("reason", {"type": "plain_text_input"}, optional=True),
    ],
}
CLAIM = FORM | {
    "callback_id": "claim",
    "blocks": [
        field("receipt", {"type": "file_input", "filetypes": ["pdf"], "max_files": 1}),
        field("day", {"type": "datepicker", "initial_date": "2026-01-05"}),
        field("payee", {"type": "users_select", "initial_user": USER}),
    ],
}
CARD = [section("Pens"), actions(button("approve", value="1"), button("edit", value="1"))]


class TinyApp:
    """Answers a mention with a card, and keeps every request that reaches it."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.requests = []
        self.refusals_left = 0
        self.on_approve = lambda: None
        self.client = WebClient(sandbox.slack.bot_token, base_url=f"{sandbox.url}/slack/api/")
        self.bolt = bolt = App(
            client=self.client,
            signing_secret=sandbox.slack.signing_secret,
            process_before_response=True,
        )

        @bolt.use
        def record(request, next):
            self.requests.append(request)
            if self.refusals_left:
                self.refusals_left -= 1
                return BoltResponse(status=500)
            return next()

        @bolt.event("app_mention")
        def mention(event, say):
            say(text="A cart", blocks=CARD, thread_ts=event["ts"])

        @bolt.event("app_home_opened")
        def home(event, client):
            view = {"type": "home", "blocks": [section("Your requests"), actions(button("edit"))]}
            client.views_publish(user_id=event["user"], view=view)

        @bolt.action("approve")
        def approve(ack):
            self.on_approve()
            ack()

        @bolt.action("edit")
        def edit(ack, body, client):
            client.views_open(trigger_id=body["trigger_id"], view=FORM)
            ack()

        @bolt.global_shortcut("claim")
        def claim(ack, body, client):
            client.views_open(trigger_id=body["trigger_id"], view=CLAIM)
            ack()

        @bolt.view("cart")
        def save(ack, view):
            match view["state"]["values"]["quantity"]["quantity_input"]["value"]:
                case "13":
                    ack(response_action="errors", errors={"quantity": "Only 12 are left."})
                case "14":
                    ack(response_action="errors", errors={"nowhere": "Lost."})
                case "15":
                    ack(response_action="update", view=FORM | {"title": plain("Are you sure?")})
                case _:
                    ack()

        bolt.event("message")(lambda: None)
        bolt.action("other")(lambda ack: ack())
        bolt.view("claim")(lambda ack: ack())
        bolt.view_closed("cart")(lambda ack: ack())
        bolt.command("/earmark")(lambda ack, command: ack(f"You said {command['text']}"))

    @contextmanager
    def over_socket(self):
        handler = SocketModeHandler(self.bolt, self.sandbox.slack.app_token)
        handler.connect()
        try:
            yield self
        finally:
            # Closing waits for the SDK's idle threads, which takes a second that no test needs.
            threading.Thread(target=handler.close).start()
            eventually(lambda: not handler.client.is_connected())

    @contextmanager
    def over_http(self):
        with make_server("127.0.0.1", 0, SlackRequestHandler(self.bolt)) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            self.sandbox.slack.deliver_to(f"http://127.0.0.1:{server.server_port}/slack/events")
            try:
                yield self
            finally:
                server.shutdown()

    def act(self, name, status=200, **body):
        response = HTTP.post(f"{self.sandbox.url}/sandbox/{name}", json={"user": USER} | body)
        assert response.status_code == status, response.text
        return response.json()

    def read(self, name):
        return HTTP.get(f"{self.sandbox.url}/sandbox/{name}").json()[name]

    def post(self, *blocks, channel="CGENERAL", **more):
        answer = self.client.chat_postMessage(channel=channel, text="A", blocks=blocks, **more)
        return answer["ts"]

    @property
    def last(self):
        return self.requests[-1].body

    @property
    def events(self):
        bodies = [request.body for request in self.requests if "event" in request.body]
        return sorted(bodies, key=lambda body: body["event"]["type"])


def eventually(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("It never happened.")


@contextmanager
def tiny_app(**options):
    sandbox = Sandbox(**options)
    sandbox.start()
    try:
        yield TinyApp(sandbox)
    finally:
        sandbox.stop()


def request_payment(sandbox):
    wallet = link.Client(
        access_token=sandbox.link.grant(USER)["access_token"],
        api_base_url=f"{sandbox.url}/link/api",
        http_client=HTTP,
    )
    return wallet.spend_requests.create(
        context="A box of blue ballpoint pens for the office. " * 3,
        amount=2300,
        currency="usd",
        credential_type="shared_payment_token",
        network_id="profile_shop",
        request_approval=True,
    )
