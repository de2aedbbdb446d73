"""Each topic's name, type and quality of service, stated once for both of its ends."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import WrenchStamped
from rclpy.callback_groups import CallbackGroup, ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from neural_actuator_ros.msg import ArmInfo, Contact, ForceEstimate, ServoTelemetry

# The default event handlers only log QoS mismatches, as the other end does too, yet they double
# the cost of every spin.
try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

# Six seconds at the usual rate: a busy machine delays a stream, but loses none of it.
_STREAM_DEPTH = 400

FLUSH_TIME = Duration(seconds=3)
"""How long a publisher that is about to end waits for its subscribers."""


@dataclass(frozen=True)
class Topic:
    """Our own topics are reliable, as RViz needs; `best_effort` hears any other publisher."""

    name: str
    type: Any
    depth: int = _STREAM_DEPTH
    latched: bool = False
    best_effort: bool = False

    @property
    def type_name(self) -> str:
        return f"{self.type.__module__.partition('.')[0]}/msg/{self.type.__name__}"

    def publisher(self, node: Node) -> Publisher:
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        return node.create_publisher(self.type, self.name, self._qos(), event_callbacks=quiet)

    def subscribe(
        self,
        node: Node,
        callback: Callable[[Any], None],
        *,
        raw: bool = False,
        group: CallbackGroup | None = None,
    ) -> Subscription:
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        return node.create_subscription(
            self.type,
            self.name,
            callback,
            self._qos(),
            callback_group=group,
            event_callbacks=quiet,
            raw=raw,
        )

    def _qos(self) -> QoSProfile:
        qos = QoSProfile(depth=self.depth)
        if self.best_effort:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return qos


class _Unserved(ReentrantCallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class Inbox:
    """A subscription that its owner empties, since waking rclpy's executor costs far more."""

    def __init__(self, topic: Topic, node: Node) -> None:
        self._topic = topic
        self._subscription = topic.subscribe(node, lambda _: None, group=_Unserved())

    def take(self) -> Iterator[Any]:
        """Yield the waiting messages, oldest first, and at most a queue's length of them."""
        with (handle := self._subscription.handle):
            for _ in range(self._topic.depth):
                if (taken := handle.take_message(self._topic.type, False)) is None:
                    return
                yield taken[0]


ARM_INFO = Topic("arm_info", ArmInfo, depth=1, latched=True)
TELEMETRY = Topic("servo_telemetry", ServoTelemetry)
JOINT_STATES = Topic("joint_states", JointState)
FORCE_LABEL = Topic("force_label", WrenchStamped)
FORCE_ESTIMATE = Topic("force_estimate", ForceEstimate)
PROBED_FORCE = Topic("probed_force", ForceEstimate)
CONTACT = Topic("contact", Contact)
WRENCH = Topic("wrench", WrenchStamped)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, depth=20)
# Emptied each cycle, and long enough that a fast sender cannot crowd out the one with the arm.
JOINT_COMMANDS = Topic("joint_commands", JointState, depth=50)
SWEEP_COMMANDS = Topic("sweep_commands", JointState, depth=5)
CONTROLLER_COMMANDS = Topic("controller_commands", JointState, depth=20)
ATTENDANCE = Topic("hardware/attendance", Bool, depth=10)

VIEWED = (ARM_INFO, TELEMETRY, FORCE_LABEL, FORCE_ESTIMATE, CONTACT, DIAGNOSTICS)
RECORDED = (
    ARM_INFO,
    TELEMETRY,
    JOINT_STATES,
    JOINT_COMMANDS,
    FORCE_LABEL,
    FORCE_ESTIMATE,
    CONTACT,
    WRENCH,
    DIAGNOSTICS,
)
