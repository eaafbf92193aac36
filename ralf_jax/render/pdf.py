"""A poster as a one-page PDF with live text, layers and trim boxes."""

import io
import math
import zlib
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from pikepdf import Array, Dictionary, Name, Operator, Pdf, String, unparse_content_stream
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.render.bleed import bled
from ralf_jax.render.color import rgb
from ralf_jax.render.encoding import encode_embedded
from ralf_jax.render.pdf_fonts import PdfFont
from ralf_jax.render.pdf_logos import PAGE_SIDE, logo_pdf, logo_pixels
from ralf_jax.render.scene import Bitmap, Mark, Picture, Scene, SceneLayer, Scrim, Shape, Words
from ralf_jax.typeset.typeface import Typeface

SCREEN_DPI = 96  # of a poster that has none, as in CSS

_MAX_UNITS = 14_400  # along a side of a page; a larger one has larger units
_ARC = 0.5523  # of the radius: how far the handles of a Bezier quarter circle reach


def to_pdf(poster: Scene) -> bytes:
    page, dpi = Box(*map(float, poster.page)), float(poster.dpi or SCREEN_DPI)
    unit = math.ceil(max(page.width, page.height) * 72 / dpi / _MAX_UNITS)
    scale, pdf = 72 / dpi / unit, Pdf.new()
    painter = _Painter(pdf, dpi)
    painter.do("cm", scale, 0, 0, -scale, -scale * page.left, scale * page.bottom)  # pixels, with y down
    optional_content = painter.layers(bled(poster))

    sheet = [0, 0, scale * page.width, scale * page.height]
    trim = scale * (np.array([0, 0, *poster.size]) + poster.bleed)
    written = pdf.add_blank_page()
    written.MediaBox, written.BleedBox, written.TrimBox = Array(sheet), Array(sheet), Array(trim.tolist())
    written.Contents, written.Resources = painter.finish()
    written.Group = Dictionary(S=Name.Transparency, CS=Name.DeviceRGB)
    if unit > 1:
        written.UserUnit = unit
    pdf.Root.OCProperties = optional_content
    pdf.Root.ViewerPreferences = Dictionary(PrintScaling=Name("/None"))
    file = io.BytesIO()
    pdf.save(file, min_version="1.7", deterministic_id=True)
    return file.getvalue()


class _Painter:
    """Collects a page's operators, and the resources that they name."""

    def __init__(self, pdf: Pdf, dpi: float) -> None:
        self.pdf, self.dpi = pdf, dpi
        self.operators: list[Any] = []
        self.resources: dict[str, dict[str, Any]] = {}
        self.fonts: dict[Typeface, tuple[PdfFont, Name]] = {}
        self.sources: list[Pdf] = []  # a stream copied from another file is read from it on saving

    def do(self, operator: str, *operands: Any) -> None:
        plain = [operand.item() if isinstance(operand, np.generic) else operand for operand in operands]
        self.operators.append((plain, Operator(operator)))

    def named(self, kind: str, resource: Any) -> Name:
        taken = self.resources.setdefault(f"/{kind}", {})
        name = f"/{kind[0]}{len(taken)}"
        taken[name] = resource
        return Name(name)

    def finish(self) -> tuple[Any, Dictionary]:
        for font, _ in self.fonts.values():
            font.embed()
        return self.pdf.make_stream(unparse_content_stream(self.operators)), Dictionary(self.resources)

    def layers(self, layers: Sequence[SceneLayer]) -> Dictionary:
        """Draws each as optional content, and returns the list that a viewer shows, front first."""
        every: list[Any] = []
        order: list[Any] = []

        def begin(name: str) -> Any:
            label = String(name.encode(errors="replace").decode())
            every.append(self.pdf.make_indirect(Dictionary(Type=Name.OCG, Name=label)))
            self.do("BDC", Name.OC, self.named("Properties", every[-1]))
            return every[-1]

        for group, members in groupby(layers, lambda layer: layer.group):
            folder = None if group is None else begin(group)
            listed: list[Any] = []
            for layer in members:
                listed.insert(0, begin(layer.name))
                for mark in layer.marks:
                    self.mark(mark)
                self.do("EMC")
            if folder is not None:
                self.do("EMC")
            order[:0] = listed if folder is None else [folder, listed]
        return Dictionary(OCGs=every, D=Dictionary(Name=String("Layers"), Order=order))

    def mark(self, mark: Mark) -> None:
        self.do("q")
        match mark:
            case Shape():
                self.shape(mark)
            case Scrim():
                self.scrim(mark)
            case Bitmap():
                self.bitmap(mark)
            case Picture():
                self.picture(mark)
            case Words():
                self.words(mark)
        self.do("Q")

    def shape(self, shape: Shape) -> None:
        self.do("rg", *_color(shape.color))
        if shape.opacity > 0:
            if shape.opacity < 1:
                self.do("gs", self.named("ExtGState", Dictionary(ca=float(shape.opacity))))
            self.path(shape)
            self.do("f")
        if shape.border:
            self.do("RG", *_color(shape.color))
            self.do("w", shape.border)
            self.do("j", 1 if shape.corners else 0)
            self.path(shape)
            self.do("S")

    def path(self, shape: Shape) -> None:
        if not (shape.corners or shape.path_radius):
            self.do("re", *shape.path_box)
            return
        if shape.corners:
            for index, corner in enumerate(shape.path_corners):
                self.do("l" if index else "m", *corner)
        else:
            left, top, right, bottom = shape.path_box.edges
            corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
            ways = shape.path_radius * np.array([(0, -1), (1, 0), (0, 1), (-1, 0), (0, -1)])
            for index, (corner, (into, out)) in enumerate(zip(corners, pairwise(ways), strict=True)):
                self.do("l" if index else "m", *(corner - into))
                self.do("c", *(corner - (1 - _ARC) * into), *(corner + (1 - _ARC) * out), *(corner + out))
        self.do("h")

    def scrim(self, scrim: Scrim) -> None:
        shares, opacities = np.transpose(scrim.stops)
        knots = np.unique([0, *shares.clip(0, 1), 1])
        levels = np.interp(knots, shares, opacities).tolist()
        pieces = [Dictionary(FunctionType=2, Domain=[0, 1], C0=[a], C1=[b], N=1) for a, b in pairwise(levels)]
        function = Dictionary(
            FunctionType=3,
            Domain=[0, 1],
            Functions=pieces,
            Bounds=knots[1:-1].tolist(),
            Encode=[0, 1] * len(pieces),
        )
        shading = Dictionary(
            ShadingType=2,
            ColorSpace=Name.DeviceGray,
            Coords=np.ravel(scrim.axis).tolist(),
            Function=function,
            Extend=[True, True],
        )
        mask = _Painter(self.pdf, self.dpi)
        mask.do("sh", mask.named("Shading", shading))
        self.mask(mask, scrim.box)
        self.shape(Shape(scrim.box, scrim.color))

    def mask(self, drawn: "_Painter", box: Box) -> None:
        """What follows shows as far as `drawn` is white."""
        form, resources = drawn.finish()
        form.Type, form.Subtype, form.BBox, form.Resources = (
            Name.XObject,
            Name.Form,
            list(map(float, box.edges)),
            resources,
        )
        form.Group = Dictionary(S=Name.Transparency, CS=Name.DeviceGray)
        self.do("gs", self.named("ExtGState", Dictionary(SMask=Dictionary(S=Name.Luminosity, G=form))))

    def bitmap(self, bitmap: Bitmap) -> None:
        if not bitmap.shown.area:
            return
        self.do("re", *bitmap.shown)
        self.do("W")
        self.do("n")
        if bitmap.mask:
            mask = _Painter(self.pdf, self.dpi)
            mask.place(mask.image(bitmap.mask), bitmap.shown)
            self.mask(mask, bitmap.shown)
        self.place(self.stream(*encode_embedded(bitmap), Name.DCTDecode, Name.DeviceRGB), bitmap.box)

    def picture(self, picture: Picture) -> None:
        if (data := logo_pdf(picture)) is None:
            self.place(self.image(logo_pixels(picture, self.dpi)), picture.box)
            return
        self.sources.append(Pdf.open(io.BytesIO(data)))
        form = self.pdf.copy_foreign(self.sources[-1].pages[0].as_form_xobject())
        form.Matrix = [1 / PAGE_SIDE, 0, 0, 1 / PAGE_SIDE, 0, 0]
        self.place(form, picture.box)

    def words(self, words: Words) -> None:
        self.do("rg", *_color(words.color))
        for line, x, y in words.placed():
            self.do("BT")
            for run in line.runs:
                if run.typeface not in self.fonts:
                    font = PdfFont(self.pdf, run.typeface)
                    self.fonts[run.typeface] = font, self.named("Font", font.reference)
                font, name = self.fonts[run.typeface]
                self.do("Tf", name, words.size)
                self.do("Tm", 1, 0, 0, -1, x + run.x * words.size, y)
                self.do("Tj", font.encode(run))
            self.do("ET")
        for image, box in words.pictures():
            self.place(self.image(image), box)
        for bar in words.strikes():
            self.shape(Shape(bar, words.color))

    def image(self, image: Image.Image) -> Any:
        """From mode L or RGBA, without loss."""
        if image.mode == "L":
            return self.stream(zlib.compress(image.tobytes()), image.size, Name.FlateDecode, Name.DeviceGray)
        colors = zlib.compress(image.convert("RGB").tobytes())
        stream = self.stream(colors, image.size, Name.FlateDecode, Name.DeviceRGB)
        stream.SMask = self.image(image.getchannel("A"))
        return stream

    def stream(self, data: bytes, size: tuple[int, int], coding: Name, space: Name) -> Any:
        fields = {"Width": size[0], "Height": size[1], "ColorSpace": space, "BitsPerComponent": 8}
        return self.pdf.make_stream(
            data, Type=Name.XObject, Subtype=Name.Image, Filter=coding, Interpolate=True, **fields
        )

    def place(self, drawing: Any, box: Box) -> None:
        """`drawing` fills the unit square."""
        self.do("q")
        self.do("cm", box.width, 0, 0, -box.height, box.left, box.bottom)
        self.do("Do", self.named("XObject", drawing))
        self.do("Q")


def _color(color: str) -> list[float]:
    return (rgb(color) / 255).tolist()
