"""Numbers as people write them: digits, English words and Chinese numerals."""

from decimal import Decimal

from text_to_num import text2num  # type: ignore[import-untyped]

from bot.assistant.reader.text import simplified, whole
from bot.decimals import BY_POINTS, read_decimal

_WORD = (
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|fou?r|fif|six|seven|eigh|nine)ty"
    r"|hundred|thousand|million)\b"
)
WORDS = (
    rf"\b(?:a (?=hundred|thousand|million))?{_WORD}"
    rf"(?:(?:[ -]|(?:(?<=hundred)|(?<=thousand)) and ){_WORD}){{0,6}}"
)
NUMERAL = "零〇一二两三四五六七八九十百千万壹贰叁肆伍陆柒捌玖拾佰仟"
CHINESE = (
    rf"(?<![{NUMERAL}\d])(?:[{NUMERAL}]{{1,12}}(?:点[{NUMERAL}]{{1,2}})?"
    r"|\d{1,6}(?:\.\d{1,3})? ?[百千万](?:\d[百千]?(?!\d))?)"
)
DIGITS = r"(?<!\d)(?<!\d[.,])\d{1,15}(?:[.,']\d{1,3}){0,4}(?!\d)"
NUMBER = rf"(?:{CHINESE}|{DIGITS}|{WORDS})"


def value_of(written: str) -> Decimal | None:
    """The number, or None where it is no number or could be read two ways ("1.234", 两三)."""
    written = simplified(written).strip()
    if whole(r"[\d.,' ]+", written):
        return _digits(written.replace(" ", "").replace("'", ""))
    if written.isascii():
        spelled = written.replace("-", " ").replace("fourty", "forty")
        try:
            return Decimal(text2num(spelled.removeprefix("a "), "en"))
        except ValueError:
            return None
    return _chinese(written.replace(" ", ""))


def count_of(written: str) -> int | None:
    value = value_of(written)
    return int(value) if value is not None and value == int(value) else None


def _digits(written: str) -> Decimal | None:
    # In India, digits above the thousands are grouped in twos: 1,50,000.
    if whole(r"\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d\d)?", written):
        written = written.replace(",", "")
    value = read_decimal(written, most_decimals=None if written.startswith("0.") else 2)
    if value is None and not whole(r"\d+\.\d{3}", written):
        return read_decimal(written, ",", BY_POINTS)
    return value


def _chinese(written: str) -> Decimal | None:
    # Imported here because it takes a fifth of a second, which English messages need not pay.
    import cn2an  # type: ignore[import-untyped]

    if scaled := whole(r"(\d+(?:\.\d+)?)([百千万])(?:(\d)([百千]?))?", written):
        scales = {"百": 100, "千": 1000, "万": 10000}
        scale = scales[scaled[2]]
        return Decimal(scaled[1]) * scale + int(scaled[3] or 0) * scales.get(scaled[4], scale // 10)
    if whole(r".*[一二两三四五六七八九]{2}.*", written.split("点")[0]):
        return None
    written = "一" + written if written[0] in "百千万" else written
    try:
        return Decimal(str(cn2an.cn2an(written.replace("〇", "零"), "smart")))
    except (ValueError, KeyError, IndexError):
        return None
