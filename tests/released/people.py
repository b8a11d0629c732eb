"""What people see in Slack, and what they do there."""

import httpx

from tests.released.support import OUTSIDE, PURCHASES, WRITTEN_AT
from tests.support.processes import WAIT_SECONDS

REQUESTER, APPROVER, FINANCE, BYSTANDER = "UREQUESTER", "UAPPROVER", "UFINANCE", "UBYSTANDER"


def buttons(part):
    """Each action id in a message, with its value."""
    if isinstance(part, dict) and "action_id" in part:
        return {part["action_id"]: part.get("value")}
    inner = part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    return {action: value for one in inner for action, value in buttons(one).items()}


def tag(message):
    return (message["metadata"] or {}).get("event_payload", {}).get("id", "")


class People:
    def __init__(self, sandbox):
        self.sandbox, self._clicked = sandbox, set()
        self.http = httpx.Client(base_url=f"{sandbox.url}/sandbox/", timeout=WAIT_SECONDS)

    def do(self, call, user=REQUESTER, **body):
        reply = self.http.post(call, json={"user": user, **body})
        assert reply.is_success, reply.text
        return reply.json()

    def get(self, call):
        return self.http.get(call).json()

    def messages(self):
        return self.get("messages")["messages"]

    def new_messages(self):
        return [one for one in self.messages() if float(one["ts"]) > WRITTEN_AT]

    def files(self):
        return [file for message in self.new_messages() for file in message["files"]]

    def cards(self, messages=None):
        """By purchase, oldest first."""
        found = [one for one in messages or self.messages() if tag(one).endswith(":card")]
        cards = {tag(one).removesuffix(":card"): one for one in found}
        assert len(cards) == len(found), "a card was posted twice"
        return cards

    def purchases_in(self, thread):
        return [name for name, card in self.cards().items() if card["thread_ts"] == thread]

    def click_old(self, action, about=None, user=REQUESTER):
        """A button as the released code drew it, whatever its message shows by now."""
        purchase = PURCHASES[about]["id"] if about else ""
        for message in reversed(OUTSIDE["slack"]):
            value = buttons(message["blocks"]).get(action)
            if value and purchase in value:
                self._clicked.add((message["ts"], action, value))
                return self.do("click", user, ts=message["ts"], action_id=action, value=value)
        raise LookupError(f"the released home has no {action} button for {about}")

    def say_yes(self, threads):
        """Gives each approval that is asked for in these threads, once. Returns the cards."""
        messages = self.messages()
        ours = {tag(one).split(":")[0] for one in messages if one["thread_ts"] in threads}
        for message in messages:
            user = APPROVER if message["channel"] == f"D{APPROVER}" else REQUESTER
            for action in ("approve", "pay"):
                value = buttons(message["blocks"]).get(action)
                click = (message["ts"], action, value)
                if value and value.split(":")[0] in ours and click not in self._clicked:
                    self._clicked.add(click)
                    self.do("click", user, ts=message["ts"], action_id=action, value=value)
        while self.sandbox.link.decide(REQUESTER, True):
            pass
        return self.cards(messages)
