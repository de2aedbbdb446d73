# Where the arm is touched. One follows each `force_estimate`, with or without a contact.

# The telemetry's stamp, and the arm's base frame.
std_msgs/Header header
# The telemetry's sequence number.
uint64 sequence

# The touched link's TF frame, with any prefix. Empty without a contact, or if the model cannot tell.
string link
# That it is this link, in 0...1. NaN while `link` is empty.
float64 link_probability
# Roughly where, in the base frame, in m. NaN while `link` is empty.
geometry_msgs/Point point
# Whether the arm is still too little known for a small force to show.
bool learning
