# What is needed to read an arm's `servo_telemetry`. Latched, and sent again when it changes.
#
# The arrays are as long as `name`. NaN and "" are unknown.

# The version of the conventions in this package's messages. Readers refuse a newer one.
uint16 FORMAT_VERSION=1

std_msgs/Header header
uint16 format_version

# The arm type's name, such as so101 or omx.
string arm_type
# Where the telemetry comes from: sim, serial or replay.
string hardware
# The calibration in use: a file's path, or a description.
string calibration
# The TF frames, with any prefix.
string base_frame
string tool_frame
# The intended time between telemetry messages, in s.
float64 period
# The stamp at which the source's own clock reads zero. A stamp minus this is the `timestamp` of a
# replayed file's row, or else the time since the hardware node connected.
builtin_interfaces/Time time_origin

string[] name
string[] model
string[] firmware
# The position loop's registers, in the maker's units.
float64[] p_gain
float64[] i_gain
float64[] d_gain
# The supply range stored in the servo, in V.
float64[] min_voltage
float64[] max_voltage
# Where the servo shuts down, in degrees Celsius.
float64[] temperature_limit
# The calibrated range of the shaft, in rad.
float64[] lower
float64[] upper
# The position register's value at angle zero.
float64[] zero_ticks
