"""The look `matrix`: a code or a formula as its matrix, beside the tree round one variable."""
