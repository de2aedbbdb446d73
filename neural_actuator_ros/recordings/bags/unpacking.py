"""Unpacks what rosbag2 and MCAP compress, as far as it goes if it is cut off."""

import sys
from pathlib import Path

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def unpack(data: bytes, method: str, limit: int) -> bytes:
    """Return up to `limit` bytes of a `zstd` or `lz4` frame, and none if it is corrupt."""
    decompressor = zstd.ZstdDecompressor() if method == "zstd" else lz4.frame.LZ4FrameDecompressor()
    try:
        return bytes(decompressor.decompress(data, max_length=limit))
    except (zstd.ZstdError, RuntimeError):
        return b""


def unpack_file(source: Path, target: Path) -> bool:
    """Unpack a zstd file, and return whether it was whole."""
    with zstd.open(source, "rb") as packed, target.open("wb") as plain:
        try:
            while piece := packed.read1(1 << 20):
                plain.write(piece)
        except (zstd.ZstdError, EOFError):
            return False
    return True
