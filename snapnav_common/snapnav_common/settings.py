"""Settings that are checked once, in the core, and become ROS parameters as they stand."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError


def _expandable(text: str) -> str:
    try:
        Path(text).expanduser()
    except RuntimeError:
        raise ValueError("There is no such user; for your own home, begin with ~/") from None
    return text


PathText = Annotated[str, AfterValidator(_expandable)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    def is_live(cls, name: str) -> bool:
        return cls.model_fields[name].json_schema_extra == {"live": True}


def live(default: float, lowest: float, highest: float) -> Any:
    """A number that may be changed, within this range, while the robot drives."""
    return Field(default, ge=lowest, le=highest, json_schema_extra={"live": True})


def live_text(default: str) -> Any:
    return Field(default, json_schema_extra={"live": True})


def explain(error: ValidationError) -> str:
    """The first complaint, in one line that names the field and the value."""
    first = error.errors()[0]
    name, message = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    if first["type"] == "missing":
        return f"{name} is missing"
    return f"{name} is {first['input']!r}: {message[0].lower()}{message[1:]}" if name else message
