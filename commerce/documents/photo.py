"""The text of a photo or scan. This module needs the extra `ocr`."""

import functools
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import onnxruntime
import pillow_heif
import rapidocr
from PIL import Image, ImageOps

from commerce.documents import limits
from commerce.documents.boxes import Box
from commerce.documents.document import Cause, UnreadableDocument

FORMATS = ("JPEG", "PNG", "GIF", "TIFF", "WEBP", "HEIF")
WORKING_PIXELS = 1_200_000
# The engine enlarges a short side, which would turn a sliver into a huge image.
MOST_ELONGATED = 20
SURE = 0.9


def boxes_of_photo(content: bytes) -> list[Box]:
    pillow_heif.register_heif_opener()
    try:
        image = Image.open(io.BytesIO(content), formats=FORMATS)
        if image.width * image.height > limits.MOST_PIXELS:
            raise UnreadableDocument(Cause.TOO_LARGE)
        upright = _on_white(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError as error:
        raise UnreadableDocument(Cause.TOO_LARGE) from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UnreadableDocument(Cause.CORRUPT) from error
    return boxes_of_image(upright)


def boxes_of_image(image: Image.Image) -> list[Box]:
    """Whichever way up it is."""
    if max(image.size) > MOST_ELONGATED * min(image.size):
        return []
    if (scale := math.sqrt(WORKING_PIXELS / (image.width * image.height))) < 1:
        size = round(image.width * scale), round(image.height * scale)
        image = image.resize(size, Image.Resampling.LANCZOS)
    boxes = _recognize(image)
    if sum(box.height > box.width for box in boxes) > len(boxes) / 2:
        image = image.transpose(Image.Transpose.ROTATE_90)
        boxes = _recognize(image)
    if _legible(boxes) <= 0.7 * sum(len(box.text) for box in boxes):
        boxes = max(boxes, _recognize(image.transpose(Image.Transpose.ROTATE_180)), key=_legible)
    return boxes


def _on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image.convert("RGB")
    paper = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")


def _legible(boxes: Sequence[Box]) -> int:
    return sum(len(box.text) for box in boxes if box.confidence > SURE)


def _recognize(image: Image.Image) -> list[Box]:
    result: Any = _engine()(image)
    if not getattr(result, "txts", None):
        return []
    return list(map(Box, result.boxes.tolist(), result.txts, result.scores))


@functools.cache
def _engine() -> rapidocr.RapidOCR:
    """Given the paths of the models in its wheel, the engine never tries to download one."""
    cv2.setNumThreads(1)
    onnxruntime.disable_telemetry_events()
    models = Path(rapidocr.__file__).parent / "models"
    return rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Det.model_path": str(max(models.glob("*_det_*.onnx"))),
            "Det.limit_side_len": 320,
            "Rec.model_path": str(max(models.glob("*_rec_*.onnx"))),
            "Rec.rec_batch_num": 1,
            "Rec.rec_img_shape": [3, 48, 96],  # the width that a short word is padded to
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )
