"""BP on logarithms of messages, which is right at any range: updates, schedules, and terms of F."""
