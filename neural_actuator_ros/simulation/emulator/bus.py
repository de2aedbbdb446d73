"""The servos' answers to the bytes on the wire."""

from collections.abc import Iterator, Sequence

import numpy as np

from neural_actuator_ros.simulation.emulator import packets
from neural_actuator_ros.simulation.emulator.dynamixel import DynamixelServo
from neural_actuator_ros.simulation.emulator.feetech import FeetechServo
from neural_actuator_ros.simulation.emulator.servo import EmulatedServo

_BYTE_TIME = 10e-6  # s at 1 Mbaud
_DELAY_UNIT = 2e-6  # s
_BAD_INSTRUCTION = 2


class EmulatedBus:
    """A daisy chain of servos.

    Attributes:
        corrupt, drop: By joint, the share of replies that have a wrong byte, or never come.
        corrupt_next: The joints whose next reply has a wrong byte.
        glitch_next: The joints whose next reply has a temperature far too high.
    """

    def __init__(self, servos: Sequence[EmulatedServo], seed: int = 0) -> None:
        self._servos = servos
        self._dynamixel = isinstance(servos[0], DynamixelServo)
        self._protocol = (
            packets.DynamixelProtocol() if self._dynamixel else packets.FeetechProtocol()
        )
        self._random = np.random.default_rng(seed)
        self._stream = bytearray()
        self.corrupt, self.drop = np.zeros((2, len(servos)))
        self.corrupt_next: set[int] = set()
        self.glitch_next: set[int] = set()

    def respond(self, data: bytes) -> tuple[bytes, float]:
        """Return the replies to these bytes, and how long the wire is busy with both [s]."""
        self._stream += data
        replies, delay = b"", 0.0
        while request := self._protocol.take(self._stream):
            for index, error, content in self._serve(request):
                servo = self._servos[index]
                reply = self._protocol.reply(servo["id"], servo.error_byte | error, content)
                replies += self._damaged(index, reply)
                delay += servo["return_delay"] * _DELAY_UNIT
        return replies, (len(data) + len(replies)) * _BYTE_TIME + delay

    def fall_idle(self) -> None:
        """Forget half a request, as servos do after a pause."""
        self._stream.clear()

    def _serve(self, request: packets.Request) -> Iterator[tuple[int, int, bytes]]:
        """Yield the joint, error number and data of each reply."""
        word, parameters, instruction = self._protocol.word, request.parameters, request.instruction
        address = int.from_bytes(parameters[:word], "little")
        count = int.from_bytes(parameters[word : 2 * word], "little")
        rest = parameters[2 * word :]
        awake = {s["id"]: index for index, s in enumerate(self._servos) if not s.silent_for}
        for index in awake.values():
            self._servos[index].heard_request()
        if instruction == packets.SYNC_READ:
            for index in (awake[servo_id] for servo_id in rest if servo_id in awake):
                yield index, 0, self._read(index, address, count)
            return
        if instruction == packets.SYNC_WRITE:
            for start in range(0, len(rest) - count, count + 1):
                if rest[start] in awake:
                    data = rest[start + 1 : start + 1 + count]
                    self._servos[awake[rest[start]]].write(address, data)
            return
        broadcast = request.servo_id == packets.BROADCAST
        for index in (i for key, i in awake.items() if broadcast or key == request.servo_id):
            servo = self._servos[index]
            if instruction == packets.PING:
                yield index, 0, servo.identity()
            elif instruction == packets.WRITE:
                error = servo.write(address, parameters[word:])
                if not broadcast and servo["response_level"] >= (2 if self._dynamixel else 1):
                    yield index, error, b""
            elif instruction == packets.READ and not broadcast:
                yield index, 0, self._read(index, address, count)
            elif instruction == packets.REBOOT and self._dynamixel:
                yield index, 0, b""
                servo.restart()
            elif instruction == packets.RESET and isinstance(servo, FeetechServo):
                if servo.knows_reset:
                    servo.clear_turns()
                    yield index, 0, b""
            elif self._dynamixel and not broadcast:
                yield index, _BAD_INSTRUCTION, b""

    def _read(self, index: int, address: int, count: int) -> bytes:
        servo = self._servos[index]
        memory = servo.memory
        if index in self.glitch_next:
            self.glitch_next.remove(index)
            memory = memory.copy()
            memory[servo.model.registers["temperature"].address] = 92
        return bytes(memory[address : address + min(count, 250)])

    def _damaged(self, index: int, reply: bytes) -> bytes:
        if self.drop[index] and self._random.random() < self.drop[index]:
            return b""
        unlucky = self.corrupt[index] and self._random.random() < self.corrupt[index]
        if not unlucky and index not in self.corrupt_next:
            return reply
        self.corrupt_next.discard(index)
        damaged = bytearray(reply)
        damaged[self._random.integers(len(reply))] ^= 1 << int(self._random.integers(8))
        return bytes(damaged)
