"""The servos' side of the Feetech protocol and of Dynamixel Protocol 2.0."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

PING, READ, WRITE, REBOOT, SYNC_READ, SYNC_WRITE = 0x01, 0x02, 0x03, 0x08, 0x82, 0x83
RESET = 0x0A  # Feetech's, which clears the turn count
BROADCAST = 0xFE


@dataclass(frozen=True)
class Request:
    servo_id: int
    instruction: int
    parameters: bytes


class Protocol(ABC):
    """Frames packets. `word` is the size of an address, a count and the length field."""

    header: bytes
    word: int

    def take(self, stream: bytearray) -> Request | None:
        """Remove the first good request from `stream`, with any noise before it."""
        body = len(self.header) + 1 + self.word
        while (start := stream.find(self.header)) >= 0:
            del stream[:start]
            end = body + int.from_bytes(stream[body - self.word : body], "little")
            if len(stream) < max(body, end):
                return None
            packet = bytes(stream[:end])
            content, check = packet[: -self.word], packet[-self.word :]
            if len(content) > body and self._check(content) == check:
                del stream[:end]
                payload = self._unstuff(content[body:])
                return Request(packet[len(self.header)], payload[0], payload[1:])
            del stream[0]
        return None

    def reply(self, servo_id: int, error: int, data: bytes) -> bytes:
        payload = self._reply_payload(error, data)
        length = (len(payload) + self.word).to_bytes(self.word, "little")
        content = self.header + bytes([servo_id]) + length + payload
        return content + self._check(content)

    def _unstuff(self, payload: bytes) -> bytes:
        return payload

    @abstractmethod
    def _reply_payload(self, error: int, data: bytes) -> bytes: ...

    @abstractmethod
    def _check(self, content: bytes) -> bytes: ...


class FeetechProtocol(Protocol):
    header, word = b"\xff\xff", 1

    def _reply_payload(self, error: int, data: bytes) -> bytes:
        return bytes([error]) + data

    def _check(self, content: bytes) -> bytes:
        return bytes([~sum(content[2:]) & 0xFF])


def _crc_of_byte(byte: int) -> int:
    crc = byte << 8
    for _ in range(8):
        crc = (crc << 1 ^ (0x8005 if crc & 0x8000 else 0)) & 0xFFFF
    return crc


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]
_MARK, _STUFFED = b"\xff\xff\xfd", b"\xff\xff\xfd\xfd"


class DynamixelProtocol(Protocol):
    header, word = b"\xff\xff\xfd\x00", 2

    def _unstuff(self, payload: bytes) -> bytes:
        return payload.replace(_STUFFED, _MARK)

    def _reply_payload(self, error: int, data: bytes) -> bytes:
        return (bytes([0x55, error]) + data).replace(_MARK, _STUFFED)

    def _check(self, content: bytes) -> bytes:
        crc = 0
        for byte in content:
            crc = (crc << 8 & 0xFFFF) ^ _CRC_TABLE[crc >> 8 ^ byte]
        return crc.to_bytes(2, "little")
