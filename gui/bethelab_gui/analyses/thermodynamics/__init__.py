"""The views of Z as a function of the temperature, and as evidence."""
