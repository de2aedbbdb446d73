# The force on the arm and the state of its motors, estimated from one frame of telemetry.
#
# A frame that cannot be used gives no message. A value that is absent or not yet assessed is NaN.

# The telemetry's stamp, and the arm's base frame.
std_msgs/Header header
# The telemetry's sequence number.
uint64 sequence

# What the world exerts on the arm at the tool frame, in base axes, in N.
geometry_msgs/Vector3 force
# Standard deviation of `force` along each base axis, in N.
geometry_msgs/Vector3 sigma
# In 0...1.
float64 contact_probability
# The probability after hysteresis.
bool in_contact
# Torque with which the gripper's servo squeezes, in N m; 0 when it does not.
float64 grip_effort

# Match joints by `name`; the other arrays are as long.
string[] name
# What each servo delivers to its joint after friction, in N m.
float64[] actuator_torque
# What the world exerts on each joint, in N m.
float64[] external_torque
# Health of each motor, from 0 (faulty) to 1 (as at its baseline).
float64[] condition
