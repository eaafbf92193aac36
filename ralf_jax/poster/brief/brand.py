"""A brand: the fields of a brief that stay the same from one poster to the next."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo

from ralf_jax.files.documents import FieldError, first_fault, read_json
from ralf_jax.poster.brief import values


class Brand(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    font: values.File | None = Field(default=None, description="The font file of texts that name none.")
    headline_font: values.File | None = Field(default=None, description="The first text's, if it differs.")
    palette: tuple[values.Color, ...] = Field(
        default=(), max_length=16, description="The colours to choose among, the main one first."
    )
    logo: values.File | None = Field(default=None, description="The image of logos that name none.")
    margin: values.Margin = Field(
        default=0, validate_default=True, description="One length, or [top, right, bottom, left]."
    )
    color: values.Color | None = Field(default=None, description="The ink of texts that name none.")
    align: values.Alignment | None = Field(default=None, description="The alignment of texts that name none.")
    underlay_color: values.Color | None = Field(default=None, description="The default fill of underlays.")


def read_brand(name: Any, info: ValidationInfo) -> dict[str, Any]:
    """The fields of the brand file that a brief names. Its own paths start from its own folder."""
    if not isinstance(name, str | Path):
        raise FieldError("expected a file's path", "brand")
    try:
        path = values.existing_file(Path(name), info)
        fields = read_json(path, "brand")
        if isinstance(fields, dict):
            fields = {key: value for key, value in fields.items() if value is not None}
        brand = Brand.model_validate(fields, context={**(info.context or {}), "folder": path.parent})
    except ValidationError as error:
        raise FieldError(f"{name}: {first_fault(error, {'': Brand})}", "brand") from None
    except ValueError as error:
        raise FieldError(str(error), "brand") from None
    return brand.model_dump(exclude_unset=True)
