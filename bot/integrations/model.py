"""A hosted model, which reads requests in place of the built-in reader."""

from collections.abc import Iterator

from bot.home.checks import Diagnosis
from bot.home.folder import variable
from bot.integrations.integration import Integration


class Model(Integration):
    name = "Model"
    gives = "looser wording in requests; the built-in reader is used"
    how_to_get = "Set name under [model], and EARMARK_OPENAI_API_KEY from https://platform.openai.com/api-keys"

    @property
    def on(self) -> bool:
        model = self.settings.model
        return bool(model.name or model.base_url or self.secret("openai_api_key"))

    def checks(self) -> Iterator[Diagnosis]:
        # Imported here because loading the SDK would slow the start of every other command.
        from bot.assistant.model.reader import ModelReader

        model, key = self.settings.model, self.secret("openai_api_key")
        if not model.name:
            text = "no model is named, so the built-in reader is used"
            yield Diagnosis("warn", "Model", text, "To use a model, set name under [model].")
        elif not key and not model.base_url:
            fix = f"Set {variable('openai_api_key')} in .env, or base_url under [model]."
            yield Diagnosis("warn", "Model", "there is no key, so the built-in reader is used", fix)
        elif problem := ModelReader(
            model=model.name,
            # The SDK insists on a key, even for a server that wants none.
            api_key=key or "none",
            base_url=model.base_url,
            timeout_seconds=model.timeout_seconds,
        ).check():
            fix = f"Check {variable('openai_api_key')}, and name and base_url under [model]."
            yield Diagnosis("FAIL", "Model", problem, fix)
        else:
            yield Diagnosis("ok", "Model", f"{model.name} is available")
