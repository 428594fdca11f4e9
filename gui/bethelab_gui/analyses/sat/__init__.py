"""The views of K-SAT."""
