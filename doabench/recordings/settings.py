"""The keys under `recording` in a config."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, field_validator, model_validator

from doabench.errors import Keys


class Settings(Keys):
    file: str
    variable: str | None = None
    holds: Literal["snapshots", "covariance"] = "snapshots"
    snapshots: Annotated[int, Field(ge=1, le=10**12)] | None = None
    sensors_in: Literal["rows", "columns"] | None = None
    iq: Literal["interleaved", "blocks"] | None = None
    frequency_hz: PositiveFloat | None = None
    bandwidth_hz: PositiveFloat | None = None
    sample_rate_hz: PositiveFloat | None = None
    steering_sign: Literal[-1, 1] | None = None
    drop_sensors: list[NonNegativeInt] = Field(default_factory=list)
    calibration: Any = None
    equalise: bool = False

    @field_validator("drop_sensors", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, int) else value

    @field_validator("holds", "sensors_in", "iq", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _keys_that_apply(self) -> Self:
        if self.holds == "covariance":
            for name in ("sensors_in", "iq", "frequency_hz", "bandwidth_hz", "sample_rate_hz"):
                if getattr(self, name):
                    raise ValueError(f"{name} is for snapshots, not for a covariance")
        return self
