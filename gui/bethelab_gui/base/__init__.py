"""What every part of the window uses: worker threads, notices, the selection, text and theme."""
