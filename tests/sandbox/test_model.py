import openai
import pytest
from pydantic import BaseModel

from sandbox.server import Sandbox

MESSAGES = [{"role": "user", "content": "two pens"}]


class Line(BaseModel):
    name: str
    quantity: int | None


class Wish(BaseModel):
    lines: list[Line]


@pytest.fixture
def sandbox():
    sandbox = Sandbox()
    sandbox.start()
    yield sandbox
    sandbox.stop()


@pytest.fixture
def client(sandbox):
    url = f"{sandbox.url}/openai/v1"
    with openai.OpenAI(api_key=sandbox.model.api_key, base_url=url, max_retries=0) as client:
        yield client


def ask(client):
    return client.chat.completions.parse(model="any", messages=MESSAGES, response_format=Wish)


def test_the_sdk_gets_each_prepared_reply_once(sandbox, client):
    sandbox.model.replies.append({"lines": [{"name": "pen", "quantity": 2}]})
    answer = ask(client)
    assert answer.choices[0].message.parsed == Wish(lines=[Line(name="pen", quantity=2)])
    assert answer.usage.total_tokens > 0
    assert sandbox.model.requests[0]["messages"] == MESSAGES
    with pytest.raises(openai.InternalServerError):
        ask(client)


def test_only_the_right_key_sees_the_models(client):
    assert client.models.retrieve("any").id == "any"
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"additionalProperties": True}, "additionalProperties"),
        ({"required": []}, "required"),
        ({"properties": {"a": {"type": "string", "format": "uri"}}}, "valid format"),
        ({"properties": {"a": {"type": "array", "items": {}}}}, "'type' key"),
        ({"type": "array"}, "root"),
    ],
)
def test_a_schema_that_is_not_strict_is_refused(client, change, cause):
    schema = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
    schema |= {"additionalProperties": False} | change
    shape = {"type": "json_schema", "json_schema": {"name": "a", "strict": True, "schema": schema}}
    with pytest.raises(openai.BadRequestError, match=cause):
        client.chat.completions.create(model="any", messages=MESSAGES, response_format=shape)


@pytest.mark.parametrize(
    ("fault", "error"),
    [("model_down", openai.InternalServerError), ("model_off_schema", ValueError)],
)
def test_a_fault_spoils_a_good_reply(sandbox, client, fault, error):
    sandbox.model.replies.append({"lines": []})
    sandbox.world.faults.switch(fault)
    with pytest.raises(error):
        ask(client)
