"""The whole job, end to end, against the simulator."""
