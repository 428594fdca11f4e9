"""What all iterative methods share: the list of them, the timeline of a run, and its snapshots."""
