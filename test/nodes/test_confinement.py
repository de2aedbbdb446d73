"""Who can reach a serial arm, tried between two network namespaces that reach nothing else."""

import os
import shutil
import subprocess

import pytest

from neural_actuator_ros.nodes.confinement import loopback_environment

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="the rclpy wheels have no ros2")


@pytest.fixture
def machines(graph):
    """The prefixes that run a command on each of two machines with a cable between them."""
    if not shutil.which("ip") or subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("network namespaces cannot be made here")

    def machine(*start):
        holder = graph.run(*start, "sh", "-c", "echo made; exec sleep 600")
        graph.until(lambda: "made" in holder.output)
        pid = str(holder.process.pid)
        return pid, ["nsenter", "--preserve-credentials", "-U", "-n", "-t", pid]

    _, here = machine("unshare", "-rn")
    pid, there = machine(*here, "unshare", "-n")
    cable = f"ip link add cable type veth peer name cable netns {pid}"
    subprocess.run([*here, *cable.split()], check=True)
    for number, enter in enumerate((here, there), 1):
        script = (
            f"ip link set lo up; ip address add 192.0.2.{number}/24 dev cable; "
            "ip link set cable up; ip route add default dev cable"
        )
        subprocess.run([*enter, "sh", "-ec", script], check=True)
    # Shared memory would join the two, as it cannot join real machines.
    return here, [*there, "env", "FASTDDS_BUILTIN_TRANSPORTS=UDPv4"]


@pytest.mark.parametrize(
    ("start", "arm", "is_open"),
    [
        ("launch", "serial", False),
        ("launch", "network", True),
        ("run", "serial", False),
        ("run", "network", True),
        ("run", "sim", True),
    ],
)
def test_only_this_machine_reaches_a_serial_arm_unless_it_is_opened(
    graph, machines, start, arm, is_open
):
    here, there = machines
    plain = {key: value for key, value in os.environ.items() if key not in loopback_environment()}
    settings = [] if arm == "sim" else [f"port:={graph.emulate('arm')[0]}"]
    settings += ["network:=true"] * (arm == "network")
    command = ["so101.launch.py", "rviz:=false", *settings]
    if start == "run":
        command = ["hardware", "--ros-args", *(word for s in settings for word in ("-p", s))]
    graph.run(*here, "ros2", start, "neural_actuator_ros", *command, env=plain)

    echo = ["ros2", "topic", "echo", "--once", "--no-daemon", "/joint_states"]
    remote = graph.run(*there, *echo, "sensor_msgs/msg/JointState", env=plain)
    stop = ["ros2", "service", "call", "/hardware/stop", "std_srvs/srv/SetBool", "{data: true}"]
    local = graph.run(*here, *echo, "sensor_msgs/msg/JointState", env=plain)
    graph.until(lambda: "shoulder_pan" in local.output)
    local = graph.run(*here, *stop, env=plain)
    graph.until(lambda: "success=True" in local.output)
    if is_open:
        graph.until(lambda: "shoulder_pan" in remote.output)
    else:
        nodes = graph.run(
            *there, "ros2", "node", "list", "--no-daemon", "--spin-time", "3", env=plain
        )
        assert graph.finished(nodes) == 0
        assert not nodes.output.strip()
        assert not remote.ended
