"""What the API takes and gives. The OpenAPI document is made from these."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

_BRIEF = {"elements": [{"label": "text", "text": "Summer sale"}, {"label": "logo"}]}


class LayoutRequest(BaseModel):
    """The arguments of `ralf generate`, with uploads in place of files."""

    model_config = ConfigDict(extra="forbid")

    photo: str = Field(description="An upload's id.")
    brief: dict[str, Any] | list[Any] | None = Field(
        default=None, description="As on the command line. A file in it is an upload's id.", examples=[_BRIEF]
    )
    size: str | None = Field(default=None, description="WxH or a preset.", examples=["1080x1080"])
    library: str | None = Field(default=None, description="One of /api/info's.", examples=[None])
    n: int = Field(default=4, ge=1, le=16)
    candidates: int = Field(default=32, ge=1, le=256)
    seed: int = Field(default=0, ge=0, lt=2**32)


class Drawing(BaseModel):
    """One finished layout to draw."""

    model_config = ConfigDict(extra="forbid")

    photo: str = Field(description="An upload's id.")
    layout: dict[str, Any] = Field(description="One of a result's layouts: a brief in which all is pinned.")
    size: str | None = Field(default=None, examples=[None])
    format: Literal["png", "svg", "jpg", "webp", "psd", "pdf", "saliency"] = "png"
    longest: int | None = Field(
        default=None, ge=16, description="Shrinks png, jpg, webp or saliency to this side.", examples=[None]
    )


class Uploaded(BaseModel):
    id: str


class Reference(BaseModel):
    id: str
    labels: list[str]
    boxes: list[list[float]] = Field(description="Left, top, width and height, as fractions.")


class Result(BaseModel):
    width: int
    height: int
    layouts: list[dict[str, Any]] = Field(description="Best first, as in the command's JSON.")
    retrieved: list[Reference] = Field(description="The library's nearest layouts.")


class Info(BaseModel):
    labels: list[str]
    slots: int
    libraries: list[str] = Field(description="The first is the default.")
    sizes: dict[str, str]
    examples: list[str] = Field(description="Photos under /examples.")
    max_upload_bytes: int
