"""The emulator as the makers' own libraries see it, by their own addresses."""

import pytest


def patient(port):
    port.setPacketTimeout = lambda length: port.setPacketTimeoutMillis(5000)
    assert port.setBaudRate(1_000_000)
    return port


@pytest.fixture
def feetech(make_bench):
    sdk = pytest.importorskip("scservo_sdk")
    if not hasattr(sdk, "sms_sts"):
        pytest.skip("scservo_sdk is LeRobot's feetech-servo-sdk here, not ftservo-python-sdk")
    bench = make_bench()
    port = patient(sdk.PortHandler(bench.port))
    yield sdk, sdk.sms_sts(port), bench
    port.closePort()


@pytest.fixture
def dynamixel(make_bench):
    sdk = pytest.importorskip("dynamixel_sdk")
    bench = make_bench("omx")
    port = patient(sdk.PortHandler(bench.port))
    yield sdk, sdk.PacketHandler(2.0), port, bench
    port.closePort()


def advance(bench, duration):
    for _ in range(round(duration / 0.02)):
        bench.advance(0.02)


def test_feetechs_sdk_pings_and_moves_a_servo_at_the_speed_asked(feetech):
    _, client, bench = feetech
    assert client.ping(1) == (777, 0, 0)
    assert client.WritePosEx(1, 1648, 400, 0) == (0, 0)
    advance(bench, 0.5)
    position, speed, result, error = client.ReadPosSpeed(1)
    assert (result, error) == (0, 0)
    assert position == pytest.approx(1848, abs=40)
    assert -500 <= speed <= -300 and speed % 50 == 0


def test_feetechs_sdk_reads_and_writes_in_sync(feetech):
    sdk, client, bench = feetech
    reader = sdk.GroupSyncRead(client, 56, 15)
    for servo_id in range(1, 7):
        client.SyncWritePosEx(servo_id, 2300, 0, 0)
        reader.addParam(servo_id)
    client.groupSyncWrite.txPacket()
    advance(bench, 0.04)
    bench.happen("overload gripper")
    assert reader.txRxPacket() == 0
    assert reader.getData(1, 60, 2) & 1024, "bit 10 is set while the goal is above the position"
    assert reader.getData(3, 62, 1) == pytest.approx(120, abs=15)
    assert reader.isAvailable(6, 56, 2) == (True, 0x20)


def test_writing_128_to_torque_enable_recentres(feetech):
    _, client, bench = feetech
    client.write1ByteTxRx(2, 40, 128)
    advance(bench, 0.02)
    assert client.ReadPos(2)[0] == 2048


def test_robotis_sdk_pings_moves_and_reads_in_sync(dynamixel):
    sdk, client, port, bench = dynamixel
    assert client.ping(port, 11) == (1020, 0, 0)
    writer, reader = (
        sdk.GroupSyncWrite(port, client, 116, 4),
        sdk.GroupSyncRead(port, client, 116, 31),
    )
    for servo_id in range(11, 16):
        writer.addParam(servo_id, list((2200).to_bytes(4, "little")))
        reader.addParam(servo_id)
    writer.txPacket()
    for servo_id in range(11, 16):
        assert client.write1ByteTxRx(port, servo_id, 64, 1) == (0, 0)
    advance(bench, 1.0)
    assert reader.txRxPacket() == 0
    assert reader.getData(11, 132, 4) == pytest.approx(2200, abs=15)
    assert reader.getData(11, 120, 2) == 1000


def test_the_xm430_refuses_what_the_real_one_refuses(dynamixel):
    _, client, port, bench = dynamixel
    client.write1ByteTxRx(port, 11, 64, 1)
    assert client.write1ByteTxRx(port, 11, 11, 1) == (0, 7), "EEPROM with torque on"
    assert client.write4ByteTxRx(port, 11, 116, 5000) == (0, 6), "a goal past the limit"
    client.write1ByteTxRx(port, 11, 98, 2)
    advance(bench, 0.1)
    assert client.read1ByteTxRx(port, 11, 98)[0] == 255
    assert client.write4ByteTxRx(port, 11, 116, 2000) == (0, 4), "a goal after the watchdog"


def test_an_overloaded_xm430_alerts_until_it_reboots(dynamixel):
    _, client, port, bench = dynamixel
    bench.happen("overload joint2")
    assert client.read1ByteTxRx(port, 12, 70) == (0x20, 0, 0x80)
    client.reboot(port, 12)
    advance(bench, 0.2)
    assert client.read1ByteTxRx(port, 12, 70) == (0, 0, 0)
