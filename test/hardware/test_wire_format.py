"""Registers and packets against the published vectors, and under random input."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.hardware.bus import Bus
from neural_actuator_ros.hardware.calibration import Calibration, JointScale
from neural_actuator_ros.hardware.registers import STS3215, XM430
from neural_actuator_ros.hardware.units import Units
from neural_actuator_ros.simulation.emulator.arm import EmulatedArm
from neural_actuator_ros.simulation.emulator.packets import DynamixelProtocol, FeetechProtocol

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
REGISTERS = [*STS3215.registers.values(), *XM430.registers.values()]
TICK = math.tau / 4096


@pytest.fixture(scope="module")
def vectors(shared):
    document = json.loads((shared / "reference" / "wire-vectors.json").read_text())
    return {key: [bytes.fromhex(v["hex"]) for v in document[key]] for key in ("sts3215", "xm430")}


def test_the_emulated_sts3215_matches_the_vectors(vectors):
    read, reply, write = vectors["sts3215"]
    arm = EmulatedArm(load_arm_type("so101"))
    values = {"status": 0x20, "position": 2047, "velocity": -50, "duty": -300, "voltage": 121}
    for name, value in (values | {"temperature": 41, "current": 20}).items():
        arm.servos[5][name] = value
    replies, busy = arm.bus.respond(read)
    assert replies[-len(reply) :] == reply
    assert busy == pytest.approx(1.40e-3)
    arm.bus.respond(write)
    assert arm.servos[0]["homing_offset"] == -100


def test_the_emulated_xm430_matches_the_vectors(vectors):
    ping, short_read, stuffed_write, block_read, stuffed_reply = vectors["xm430"]
    arm = EmulatedArm(load_arm_type("omx"))
    servo = arm.servos[0]
    assert arm.bus.respond(block_read)[1] == pytest.approx(2.29e-3)
    servo["current"], servo["velocity"] = -1, -3
    assert DynamixelProtocol().reply(11, 0, servo.memory[126:132]) == stuffed_reply
    assert arm.bus.respond(short_read)[0][:14] == stuffed_reply[:5] + b"\x09" + stuffed_reply[6:14]
    servo["mode"] = 4
    arm.bus.respond(stuffed_write)
    assert servo.memory[116:120] == b"\xff\xff\xfd\xff"
    servo["id"] = 1
    assert arm.bus.respond(ping)[0][4:12] == bytes.fromhex("01 0700 55 00 fc03 30")


def test_the_driver_sends_the_vectors(vectors, make_bench):
    for robot, model, names, expected in (
        ("so101", STS3215, ["position", "current"], vectors["sts3215"][0]),
        ("omx", XM430, XM430.telemetry, vectors["xm430"][3]),
    ):
        bench = make_bench(robot)
        Bus(bench.port, model, 2.0).read([j.servo_id for j in bench.type.joints], names)
        assert bench.requests == expected


def test_the_bus_refuses_to_write_eeprom(make_bench):
    bench = make_bench()
    with pytest.raises(ValueError, match="EEPROM"):
        Bus(bench.port, STS3215).write("p_gain", {1: 32})
    assert not bench.requests


@pytest.mark.parametrize(("raw", "load"), [(1023, 1023), (1024, 0), (1025, -1), (1324, -300)])
def test_load_is_a_magnitude_with_a_sign_bit(raw, load):
    assert STS3215.registers["duty"].decode(raw.to_bytes(2, "little"), 60) == load


@seeded
@given(st.sampled_from(REGISTERS), st.integers(-(2**32), 2**32) | st.integers(-3000, 3000))
def test_a_register_gives_back_its_value_or_refuses_it(register, value):
    bits = register.sign_bit or 8 * register.size - register.signed
    least = -(2**bits) + 1 if register.sign_bit else -(2**bits) * register.signed
    if least <= value < 2**bits:
        assert register.decode(register.encode(value), register.address) == value
    else:
        with pytest.raises(OverflowError):
            register.encode(value)


tricky_bytes = st.lists(st.sampled_from([0xFF, 0xFD, 0x00, 0x37]), max_size=40).map(bytes)


@seeded
@given(st.sampled_from([FeetechProtocol(), DynamixelProtocol()]), tricky_bytes, st.integers(0, 50))
def test_a_packet_survives_noise_before_it_and_being_split(protocol, data, cut):
    packet, stream = protocol.reply(7, 1, data), bytearray(b"\x12\xff\x00")
    cut = min(cut, len(packet) - 1)
    stream += packet[:cut]
    assert protocol.take(stream) is None
    stream += packet[cut:]
    request = protocol.take(stream)
    assert request.servo_id == 7 and request.parameters.endswith(data) and not stream


def test_random_bytes_never_stop_the_emulator(robot):
    arm, random = EmulatedArm(load_arm_type(robot)), np.random.default_rng(0)
    protocol = FeetechProtocol() if robot == "so101" else DynamixelProtocol()
    for _ in range(300):
        payload = bytes(
            [random.choice([1, 2, 3, 9, 0x82, 0x83]), *random.bytes(random.integers(9))]
        )
        length = (len(payload) + protocol.word).to_bytes(protocol.word, "little")
        content = protocol.header + b"\xfe" + length + payload
        arm.bus.respond(random.bytes(3) + content + protocol._check(content))
        arm.bus.fall_idle()
        arm.advance(0.004)
    assert np.isfinite(arm.simulator.position).all()


def sample(**values):
    names = {*STS3215.telemetry, "error"}
    return {name: [values.get(name, 0)] for name in names}


@seeded
@given(st.integers(0, 8190), st.sampled_from([1, -1]), st.integers(-9000, 9000))
def test_angles_lie_within_half_a_turn_and_give_back_their_ticks(double_zero, direction, ticks):
    units = Units(load_arm_type("so101"), Calibration([JointScale(double_zero / 2, direction)], ""))
    registers = sample(position=ticks, goal=ticks + 10, torque=1)
    units.choose_turn(registers, [0])
    frame = units.frame(0.0, registers)
    assert abs(frame.position[0]) <= math.pi + 1e-9
    assert frame.goal - frame.position == pytest.approx(direction * 10 * TICK)
    assert units.ticks(frame.position) == [ticks]


@seeded
@given(st.integers(-885, 885), st.sampled_from([1, -1]))
def test_units_and_signs_of_both_families(count, direction):
    calibration = Calibration([JointScale(2048, direction)], "")
    registers = sample(duty=count, velocity=count, current=count, voltage=121, status=0x24)
    feetech = Units(load_arm_type("so101"), calibration).frame(0.0, registers)
    dynamixel = Units(load_arm_type("omx"), calibration).frame(0.0, registers)
    along = direction * count
    assert feetech.duty == pytest.approx(-along / 1000)
    assert feetech.velocity == pytest.approx(along * TICK)
    assert feetech.current == pytest.approx(count * 0.0065)
    assert dynamixel.duty == pytest.approx(along / 885)
    assert dynamixel.velocity == pytest.approx(along * 0.229 * math.tau / 60)
    assert dynamixel.current == pytest.approx(along * 0.00269)
    for frame in (feetech, dynamixel):
        assert frame.voltage == 12.1
        assert frame.faults == Fault.TEMPERATURE | Fault.OVERLOAD
