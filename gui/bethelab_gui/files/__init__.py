"""Opening, saving and pasting models, and the questions that these ask."""
