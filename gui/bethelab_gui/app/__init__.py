"""The frame of the program: the application, the panes of a window, and what its menus share."""
