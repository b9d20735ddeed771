"""What each byte of a payload is for (Triple 10.1)."""

from ...reference.key import CoreKey
from ...reference.macs import TAG_SIZE
from .runs import Seen


def payload_parts(key: CoreKey, seen: Seen, region: int) -> dict[str, range]:
    """Return where the parts of a payload lie. One that was never unstuffed is `unread`."""
    size = len(seen.trace["payloads"][region]) // 2
    end = size - (key.trailer_size if region == 2 else 0)
    parts = {"unread": range(end)}
    if region < len(seen.trace.get("cobs", [])):
        length = len(seen.trace["cobs"][region]) // 2
        fill = min(length + 1, end)
        parts = {"COBS": range(length), "terminator": range(length, fill), "fill": range(fill, end)}
    parts |= {"tag": range(end, min(end + TAG_SIZE, size)), "flag": range(end + TAG_SIZE, size)}
    return {name: span for name, span in parts.items() if span}
