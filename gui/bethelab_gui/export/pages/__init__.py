"""Web pages that play a run or hold a lesson, and a lesson's PDF handout."""
