"""Reads a message with a language model, checks its reply, and falls back to the rules."""

import json
import time
from collections.abc import Sequence
from typing import Literal, TypeVar

import openai
from pydantic import BaseModel, ValidationError

from bot.assistant.model.checks import CheckedReply
from bot.assistant.model.reply import CHOICE_INSTRUCTIONS, INSTRUCTIONS, Chosen, Reply
from bot.assistant.reader.builtin import BuiltinReader
from bot.purchase.cart.request import LONGEST_MESSAGE, Context, ModelCall, Reading
from bot.redaction import redact

ATTEMPTS = 2
LONGEST_REPLY_TOKENS = 4000
MOST_ELEMENTS = 200
Shape = TypeVar("Shape", bound=BaseModel)


class ModelReader:
    def __init__(
        self, *, model: str, api_key: str, base_url: str | None = None, timeout_seconds: float = 20
    ) -> None:
        self._model = model
        # Someone is waiting, and the built-in reader answers sooner than a retry would.
        self._client = openai.OpenAI(
            api_key=api_key, base_url=base_url, timeout=timeout_seconds, max_retries=0
        )

    def read(self, text: str, context: Context) -> Reading:
        if len(text) > LONGEST_MESSAGE:
            return BuiltinReader().read(text, context)
        text = redact(text)
        ruled = BuiltinReader().read(text, context)
        if ruled.request.spend or context.about_spend:
            # The model's schema has no vendor or amount, so it has nothing to add.
            return ruled
        reply, calls = self.ask(text, context)
        if reply is None:
            return ruled.model_copy(update={"calls": calls})
        check = CheckedReply(reply, text, ruled.request, context)
        return Reading(
            request=check.request, reader="model", calls=calls, dropped=tuple(check.dropped)
        )

    def ask(self, text: str, context: Context) -> tuple[Reply | None, tuple[ModelCall, ...]]:
        """The model's unchecked reply, if it gave one that fits the schema, and each call made."""
        data = {
            "message": redact(text),
            "cart": [redact(line) for line in context.cart],
            "last_asked_about": context.asked.topic if context.asked else None,
            "default_currency": context.currency,
        }
        calls = []
        for _ in range(ATTEMPTS):
            reply, call = self._call(INSTRUCTIONS, data, Reply)
            calls.append(call)
            if call.outcome != "off_schema":
                break
        return reply, tuple(calls)

    def choose(self, private: Sequence[str], goal: str, elements: Sequence[str]) -> int | None:
        """Which of a page's visible elements serves a goal. The model can only name a number."""
        shown = {n: redact(text, private) for n, text in enumerate(elements[:MOST_ELEMENTS])}
        data = {"goal": redact(goal, private), "elements": shown}
        chosen, _ = self._call(CHOICE_INSTRUCTIONS, data, Chosen)
        return chosen.number if chosen and chosen.number in shown else None

    def check(self) -> str | None:
        """What is wrong with the model's settings, in words that repeat nothing the server said."""
        try:
            self._client.models.retrieve(self._model)
        except openai.AuthenticationError:
            return "The model's server refused the API key."
        except openai.NotFoundError:
            return f"The server has no model named {self._model!r}. Check the name and base URL."
        except openai.APIStatusError as error:
            return f"The model's server answered with HTTP {error.status_code}."
        except openai.APITimeoutError:
            return "The model's server did not answer in time."
        except (openai.OpenAIError, ValueError):
            return "The model's server could not be reached. Check the base URL and the API key."
        return None

    def _call(self, task: str, data: object, shape: type[Shape]) -> tuple[Shape | None, ModelCall]:
        started = time.monotonic()
        reply = usage = None
        outcome: Literal["used", "off_schema", "failed"]
        try:
            completion = self._client.chat.completions.parse(
                model=self._model,
                messages=[
                    {"role": "system", "content": task},
                    {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
                ],
                response_format=shape,
                max_completion_tokens=LONGEST_REPLY_TOKENS,
            )
            usage, reply = completion.usage, completion.choices[0].message.parsed
            outcome = "used" if reply else "off_schema"
        except (ValidationError, openai.LengthFinishReasonError):
            outcome = "off_schema"
        # The SDK does not validate a 200 that is no completion, such as a proxy's page.
        except (openai.OpenAIError, ValueError, TypeError, AttributeError, IndexError):
            outcome = "failed"
        return reply, ModelCall(
            model=self._model,
            milliseconds=round((time.monotonic() - started) * 1000),
            input_tokens=(usage and usage.prompt_tokens) or 0,
            output_tokens=(usage and usage.completion_tokens) or 0,
            outcome=outcome,
        )
