"""Open a picture as an upright RGB page, at a size that suits both OCR and vision models."""

import io
import math

from PIL import Image, ImageOps

from documents.readers.errors import UnreadableFile
from documents.readers.limits import MAX_PIXELS

PAGE_PIXELS = 2_600_000  # A4 at about 165 dpi. OCR's memory grows with this.
LONGEST_SIDE = 3_600

Image.MAX_IMAGE_PIXELS = None  # We check the size ourselves, to name the limit.


def page_scale(width: float, height: float) -> float:
    return min(math.sqrt(PAGE_PIXELS / (width * height)), LONGEST_SIDE / max(width, height))


def open_picture(data: bytes) -> Image.Image:
    picture: Image.Image = Image.open(io.BytesIO(data), formats=["JPEG", "PNG"])
    if picture.width * picture.height > MAX_PIXELS:
        raise UnreadableFile(
            f"This image has more than {MAX_PIXELS // 1_000_000} megapixels, so scale it down and upload it again."
        )
    scale = page_scale(*picture.size)
    size = (math.ceil(picture.width * scale), math.ceil(picture.height * scale))
    picture.draft(None, size)
    if picture.mode == "I;16":  # Converting would clip it to white rather than scale it.
        picture = picture.point(lambda value: value / 257)
    if picture.mode not in ("RGB", "RGBA") or "transparency" in picture.info:
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail(size, Image.Resampling.LANCZOS)
    picture = ImageOps.exif_transpose(picture)
    # A fresh page also sheds the metadata, such as where a photo was taken.
    page = Image.new("RGB", picture.size, "white")
    page.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    return page


def to_jpeg(page: Image.Image) -> bytes:
    output = io.BytesIO()
    page.save(output, "JPEG", quality=85)
    return output.getvalue()
