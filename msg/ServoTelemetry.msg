# One bus cycle of an arm's servos.
#
# Match joints by `name`. Every other array is as long as `name`, or empty where the source lacks
# that channel. One missing reading is NaN. Angles are those of the servo shafts, which equal the
# URDF's for every revolute joint.

# The bits of `faults`, the same for every servo family.
uint16 FAULT_VOLTAGE=1
uint16 FAULT_ENCODER=2
uint16 FAULT_TEMPERATURE=4
uint16 FAULT_CURRENT=8
uint16 FAULT_OVERLOAD=16
uint16 FAULT_RESET=32

# The acquisition time, and the arm's base frame.
std_msgs/Header header
# Counts the messages from 0 since the hardware node connected: a skipped number is a message lost
# on the way. A cycle that gave no fresh reading takes no number, and shows as a gap in the stamps.
uint64 sequence

string[] name
# Measured angle, in rad.
float64[] position
# The goal most recently sent, in rad.
float64[] goal
# Speed as the servo reports it, in rad/s.
float64[] velocity
# PWM duty in -1...1, positive when the motor drives the angle up. It is not a torque.
float64[] load
# Motor current, in A; unsigned on Feetech servos.
float64[] current
# Supply at the servo, in V.
float64[] voltage
# In degrees Celsius.
float64[] temperature
# Measured joint torque in N m, only on arms that have torque sensors.
float64[] effort
# Empty means that all servos are powered.
bool[] torque_enabled
uint16[] faults
