"""A subscription that says who sent each message.

rclpy drops the publisher's ID up to Jazzy, so this takes the messages from rcl, the C library
beneath it. The structures are those of rcutils and rmw, the same since Humble.
"""

import ctypes
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from zlib import crc32

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from neural_actuator_ros.nodes.topics import Inbox, Topic

_ID_SIZE = 16  # Humble pads it to 24 bytes.


class _Allocator(ctypes.Structure):
    _fields_ = (("functions_and_state", ctypes.c_void_p * 5),)


class _SerializedMessage(ctypes.Structure):
    _fields_ = (
        ("buffer", ctypes.c_void_p),
        ("length", ctypes.c_size_t),
        ("capacity", ctypes.c_size_t),
        ("allocator", _Allocator),
    )


class _MessageInfo(ctypes.Structure):
    _fields_ = (
        ("stamps_and_sequence_numbers", ctypes.c_int64 * 4),
        ("middleware", ctypes.c_char_p),
        ("publisher", ctypes.c_uint8 * _ID_SIZE),
        ("room_for_later_fields", ctypes.c_uint8 * 256),
    )


_rcl = ctypes.CDLL(rclpy_implementation.__file__)  # It finds the libraries that rclpy has loaded.
_rcl.rcutils_get_default_allocator.restype = _Allocator
_rcl.rcl_take_serialized_message.argtypes = [ctypes.c_void_p] * 4


class SignedInbox(Inbox):
    """Gives each publisher a name of its own, which begins with its node's if that is known."""

    def __init__(self, topic: Topic, node: Node) -> None:
        super().__init__(topic, node)
        self._node = node
        self._data = _SerializedMessage(allocator=_rcl.rcutils_get_default_allocator())
        self._name = lru_cache(maxsize=256)(self._look_up)

    def take_signed(self) -> Iterator[tuple[str, Any]]:
        """Yield the waiting messages, oldest first, each after its sender's name."""
        data, info = self._data, _MessageInfo()
        with (handle := self._subscription.handle):
            for _ in range(self._topic.depth):
                if _rcl.rcl_take_serialized_message(
                    handle.pointer, ctypes.byref(data), ctypes.byref(info), None
                ):
                    return
                serialized = ctypes.string_at(data.buffer, data.length)
                sender = self._name(bytes(info.publisher))
                yield sender, deserialize_message(serialized, self._topic.type)

    def is_present(self, sender: str) -> bool:
        """Return whether the publisher of that name still exists."""
        return any(sender.endswith(_tag(publisher)) for publisher in self._publishers())

    def _publishers(self) -> dict[bytes, Any]:
        ends = self._node.get_publishers_info_by_topic(self._subscription.topic_name)
        return {bytes(end.endpoint_gid[:_ID_SIZE]): end for end in ends}

    def _look_up(self, publisher: bytes) -> str:
        if (end := self._publishers().get(publisher)) and "UNKNOWN" not in end.node_name:
            return f"{end.node_namespace.rstrip('/')}/{end.node_name}, {_tag(publisher)}"
        return _tag(publisher)


def _tag(publisher: bytes) -> str:
    return f"publisher {crc32(publisher):08x}"
