"""The price file: rates per million tokens, by model and kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gitmerge_lane.conversation.model import Call
from gitmerge_lane.errors import BadInput

Rates = Mapping[str, float]


@dataclass(frozen=True)
class Prices:
    models: Mapping[str, Rates] = field(default_factory=dict)

    def cost(self, call: Call) -> float | None:
        """Of the tokens that were recorded; None where the model, or a kind that it used, has no rate."""
        rates = self.models.get(call.model or "")
        if rates is None:
            return None
        long_lived = call.cache_write_1h if "cache_write_1h" in rates else 0
        used = (
            ("input", call.input),
            ("output", call.output),
            ("cache_read", call.cache_read),
            ("cache_write", (call.cache_write or 0) - long_lived),
            ("cache_write_1h", long_lived),
        )
        try:
            return sum(rates[kind] * tokens for kind, tokens in used if tokens) / 1e6
        except KeyError:
            return None


def load_prices(path: str | None) -> Prices:
    if path is None:
        return Prices()
    from gitmerge_lane.config.documents import MAX_BYTES, parse_toml

    try:
        with Path(path).expanduser().open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"cannot read the price file '{path}': {error.strerror}") from None
    document = parse_toml(content, path, "prices")
    document.pop("version", None)
    models: dict[str, dict[str, float]] = document.pop("models", {}) | document
    for model, rates in models.items():
        if any(rate != rate for rate in rates.values()):
            raise BadInput(f"{path}: a rate of '{model}' is not a number")
    return Prices(models)
